package live

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

var (
	now         = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	self, staff = names.Member.Subject("m"), names.Group.Subject("staff")
	// The first and the second form of tool "pay".
	first, second = Form{"pay", catalog.Consent{1}}, Form{"pay", catalog.Consent{2}}
)

// approve makes a grant as an edit does.
func approve(h *Holdings, subject names.Subject, terms Terms, forms ...Form) *Holdings {
	grant := Grant{Subject: subject, Terms: terms, Forms: forms}
	return h.With(append(h.Supersede(grant), grant))
}

// liveScene has the second form installed, and granted to an editor's group.
func liveScene() (*App, Member) {
	return &App{
			Published: true, Now: now, Tools: Tools{{Name: "pay", Role: icev1.Role_ROLE_EDITOR, Consent: second.Consent}},
			Holdings: approve(&Holdings{}, staff, Terms{Event: 7, Version: 2}, second),
		},
		Member{Role: icev1.Role_ROLE_EDITOR, MCPAccess: true, Subjects: []names.Subject{self, staff}}
}

// Closing the gates from last to first shows that each one wins over all that follow it.
func TestTheFirstClosedGateAnswers(t *testing.T) {
	app, member := liveScene()
	for _, step := range []struct {
		gate  icev1.Gate
		close func()
	}{
		{icev1.Gate_GATE_LIVE, func() {}},
		{icev1.Gate_GATE_ROLE_TOO_LOW, func() { member.Role = icev1.Role_ROLE_VIEWER }},
		{icev1.Gate_GATE_NOT_GRANTED, func() { app.Holdings = app.Holdings.With(app.Holdings.Revoke(staff, []string{"pay"})) }},
		{icev1.Gate_GATE_CHANGED_SINCE_GRANT, func() { app.Holdings = approve(app.Holdings, self, Terms{Event: 8, Version: 1}, first) }},
		{icev1.Gate_GATE_GRANT_EXPIRED, func() { app.Holdings = approve(app.Holdings, staff, Terms{Event: 9, Version: 2, Expiry: now}, second) }},
		{icev1.Gate_GATE_MCP_ACCESS_REVOKED, func() { member.MCPAccess = false }},
		{icev1.Gate_GATE_SUSPENDED, func() { app.Suspensions = map[string]string{"pay": ""} }},
		{icev1.Gate_GATE_SUSPENDED, func() { app.Suspensions = map[string]string{"": ""} }},
		{icev1.Gate_GATE_UNKNOWN_TOOL, func() { app.Tools = nil }},
		{icev1.Gate_GATE_WITHDRAWN, func() { app.Withdrawn = true }},
		{icev1.Gate_GATE_NOT_INSTALLED, func() { app.Holdings = nil }},
		{icev1.Gate_GATE_NOT_PUBLISHED, func() { app.Published = false }},
	} {
		step.close()
		standing := app.For(member)
		require.Equal(t, step.gate, standing.Decide("pay").Gate)
		listed := len(maps.Collect(standing.Listed(""))) == 1
		require.Equal(t, step.gate == icev1.Gate_GATE_LIVE, listed, step.gate)
	}
}

func TestAnyApprovalThatHoldsWillDo(t *testing.T) {
	app, member := liveScene()
	app.Holdings = approve(app.Holdings, self, Terms{Event: 8, Version: 2, Expiry: now.Add(time.Hour)}, second)
	require.Equal(t, Decision{Gate: icev1.Gate_GATE_LIVE, Tool: app.Tools[0], Subject: self, Grant: 8, Timed: true}, app.For(member).Decide("pay"))
	app.Now = now.Add(time.Hour)
	require.Equal(t, Decision{Gate: icev1.Gate_GATE_LIVE, Tool: app.Tools[0], Subject: staff, Grant: 7}, app.For(member).Decide("pay"))
}

func TestAGrantSetsTheExpiryOfEveryForm(t *testing.T) {
	app, member := liveScene()
	before := app.Holdings
	app.Holdings = approve(before, staff, Terms{Event: 8, Version: 1, Expiry: now}, first)
	require.Equal(t, icev1.Gate_GATE_GRANT_EXPIRED, app.For(member).Decide("pay").Gate)
	app.Holdings = before
	require.True(t, app.For(member).Decide("pay").Live(), "holdings must never change")
}

func TestARevokeLeavesTheRestOfAGrant(t *testing.T) {
	look := Form{"look", catalog.Consent{3}}
	h := approve(&Holdings{}, staff, Terms{Event: 1, Version: 1}, look, first)
	h = approve(h, staff, Terms{Event: 2, Version: 2}, second)
	require.ElementsMatch(t, []Grant{
		{Subject: staff, Terms: Terms{Event: 1, Version: 1}, Forms: []Form{look}},
		{Subject: staff, Terms: Terms{Event: 2, Version: 2}},
	}, h.Revoke(staff, []string{"pay"}))
}

func TestAmongAgreesWithLookingEachToolUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (tools Tools) {
		share := random.Float64()
		for name := 'a'; name <= 'z'; name++ {
			if random.Float64() < share {
				tools = append(tools, &Tool{Name: string(name), Consent: catalog.Consent{byte(random.IntN(3))}})
			}
		}
		return tools
	}
	for range 500 {
		holdings := &Holdings{}
		for version := range int32(3) {
			holdings = approve(holdings, self, Terms{Event: int64(version), Version: version}, some().Forms()...)
		}
		held, tools, want := holdings.of(self), some(), map[*Tool][]Approval{}
		for _, tool := range tools {
			for _, approval := range held.approvals {
				if approval.tool() == tool.Name {
					want[tool] = append(want[tool], approval)
				}
			}
		}
		got := maps.Collect(held.among(tools))
		require.True(t, maps.EqualFunc(want, got, slices.Equal), "got %v, want %v", got, want)
	}
}
