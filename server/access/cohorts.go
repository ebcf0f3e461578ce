package access

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/storage/postgres"
)

// Covered yields the members whom a subject covers.
func (s *Snapshot) Covered(subject postgres.Subject) iter.Seq[*Member] {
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

// Cohorts groups members who stand alike towards the app, so that one decision answers for all
// of a group. It leaves out those who hold no approval.
func (a *App) Cohorts(members iter.Seq[*Member]) [][]*Member {
	var cohorts [][]*Member
	places := map[string]int{}
	for member := range members {
		standing := a.For(member)
		if len(standing.held) == 0 {
			continue
		}
		signature := standing.signature()
		if _, known := places[signature]; !known {
			places[signature], cohorts = len(cohorts), append(cohorts, nil)
		}
		cohorts[places[signature]] = append(cohorts[places[signature]], member)
	}
	return cohorts
}

// signature covers all that Decide reads of a member.
func (s Standing) signature() string {
	text := strconv.AppendBool([]byte{byte(s.member.Role)}, s.member.MCPAccess)
	for _, held := range s.held {
		text = append(text, held.subject...)
	}
	return string(text)
}
