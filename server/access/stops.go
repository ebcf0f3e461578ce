package access

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

const namedMembers = 10

// Stops lists, by tool and gate, who would lose a live tool if the app became the other.
// It asks the live function once for each cohort of members who stand alike towards a tool,
// since asking for every member and tool would take minutes in a large tenant.
func (a *App) Stops(other *App, tenant *Snapshot) (stops []*icev1.StoppedTool) {
	census, holdings := a.takeCensus(tenant), a.Installation.byTool()
	anyone := tenant.StandIn(postgres.RoleSubject(icev1.Role_ROLE_ADMIN))
	for _, tool := range a.Tools.Names() {
		// Two subjects' approvals that get the same answers are interchangeable.
		alike := sets[[2]icev1.Gate]{}
		for _, held := range holdings[tool] {
			answers := [2]icev1.Gate{a.by(held, anyone).Decide(tool).Gate, other.by(held, anyone).Decide(tool).Gate}
			alike.at(answers).Or(census.covered.at(held.subject))
		}
		lost := sets[icev1.Gate]{}
		for _, cohort := range split(census.ranks, alike) {
			member := census.members[cohort.Minimum()]
			if then := other.For(member).Decide(tool); !then.Live() && a.For(member).Decide(tool).Live() {
				lost.at(then.Gate).Or(cohort)
			}
		}
		for _, gate := range slices.Sorted(maps.Keys(lost)) {
			stops = append(stops, &icev1.StoppedTool{
				Tool: tool, Gate: gate, MemberCount: int32(lost[gate].GetCardinality()), Members: census.firstNames(lost[gate]),
			})
		}
	}
	return stops
}

func (i *Installation) byTool() map[string][]*holding {
	holdings := map[string][]*holding{}
	for _, held := range i.holdings.Values() {
		for _, tool := range i.ToolsOf(held.subject) {
			holdings[tool] = append(holdings[tool], held)
		}
	}
	return holdings
}

// A census numbers a tenant's members, so that any set of them is a bitmap.
type census struct {
	members []*Member
	// covered has the members of each subject that holds an approval.
	covered sets[postgres.Subject]
	// ranks part the members by all that the live function reads of them, but for their subjects.
	ranks []*roaring.Bitmap
}

func (a *App) takeCensus(tenant *Snapshot) *census {
	type rank struct {
		role      icev1.Role
		mcpAccess bool
	}
	c, ranks := &census{members: slices.Collect(tenant.Members("")), covered: sets[postgres.Subject]{}}, sets[rank]{}
	for i, member := range c.members {
		ranks.at(rank{member.Role, member.MCPAccess}).AddInt(i)
		for _, held := range a.For(member).held {
			c.covered.at(held.subject).AddInt(i)
		}
	}
	c.ranks = slices.Collect(maps.Values(ranks))
	return c
}

func (c *census) firstNames(set *roaring.Bitmap) (names []string) {
	set.Iterate(func(i uint32) bool {
		names = append(names, c.members[i].Name)
		return len(names) < namedMembers
	})
	return names
}

type sets[K comparable] map[K]*roaring.Bitmap

func (s sets[K]) at(key K) *roaring.Bitmap {
	if s[key] == nil {
		s[key] = roaring.New()
	}
	return s[key]
}

// split parts the cohorts until each is wholly inside or outside every set.
func split[K comparable](cohorts []*roaring.Bitmap, by sets[K]) []*roaring.Bitmap {
	for _, set := range by {
		var parts []*roaring.Bitmap
		for _, cohort := range cohorts {
			parts = append(parts, roaring.And(cohort, set), roaring.AndNot(cohort, set))
		}
		cohorts = slices.DeleteFunc(parts, (*roaring.Bitmap).IsEmpty)
	}
	return cohorts
}
