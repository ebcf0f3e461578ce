package access

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

// Subjects lists those that hold an approval.
func (i *Installation) Subjects() []postgres.Subject { return i.holdings.Keys() }

// Held reports whether the subject has an approval of the tool, in any form, and when it expires.
func (i *Installation) Held(subject postgres.Subject, tool string) (expiry time.Time, held bool) {
	holding, ok := i.holdings.Get(subject)
	if !ok {
		return expiry, false
	}
	approvals := holding.of(tool)
	if len(approvals) > 0 && approvals[0].expiry != 0 {
		expiry = time.UnixMicro(approvals[0].expiry)
	}
	return expiry, len(approvals) > 0
}

// StandIn is a member whom only this subject covers. A group's is above every floor, as its members' roles differ.
func (s *Snapshot) StandIn(subject postgres.Subject) *Member {
	row := &postgres.Member{Role: icev1.Role_ROLE_ADMIN, MCPAccess: true}
	switch kind, id, _ := strings.Cut(string(subject), ":"); kind {
	case "member":
		row = s.Member(id).Member
	case "role":
		row.Role, _ = icev1.Parse[icev1.Role](id)
	}
	return &Member{Member: row, Subjects: []postgres.Subject{subject}}
}

// by is the standing that a member would have with only these approvals.
func (a *App) by(held *holding, member *Member) Standing {
	return Standing{app: a, member: member, held: []*holding{held}}
}

// LiveAmong yields each tool that is live for some member whom the subject covers, with each subject whose approval makes it so.
// The subjects that cover the most of those members come first.
func (a *App) LiveAmong(tenant *Snapshot, subject postgres.Subject) iter.Seq2[string, postgres.Subject] {
	// An approval that holds for anyone holds for the one with the highest role.
	highest, reach := map[postgres.Subject]*Member{}, map[postgres.Subject]int{}
	for member := range tenant.covered(subject) {
		for _, each := range member.Subjects {
			if reach[each]++; member.MCPAccess && (highest[each] == nil || highest[each].Role < member.Role) {
				highest[each] = member
			}
		}
	}
	holders := slices.SortedFunc(maps.Keys(highest), func(a, b postgres.Subject) int {
		return cmp.Or(cmp.Compare(reach[b], reach[a]), cmp.Compare(a, b))
	})
	return func(yield func(string, postgres.Subject) bool) {
		for _, holder := range holders {
			for _, tool := range a.Installation.ToolsOf(holder) {
				if a.by(get(&a.Installation.holdings, holder), highest[holder]).Decide(tool).Live() && !yield(tool, holder) {
					return
				}
			}
		}
	}
}

func (s *Snapshot) covered(subject postgres.Subject) iter.Seq[*Member] {
	if id, single := strings.CutPrefix(string(subject), "member:"); single && s.Member(id) != nil {
		return slices.Values([]*Member{s.Member(id)})
	}
	return func(yield func(*Member) bool) {
		for member := range s.Members("") {
			if slices.Contains(member.Subjects, subject) && !yield(member) {
				return
			}
		}
	}
}
