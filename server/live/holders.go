package live

import (
	"maps"
	"slices"
	"time"

	"github.com/ice-develop/ice/internal/condition"
	"github.com/ice-develop/ice/internal/names"
)

// Holders are subjects who hold the same tools until the same time, under the same condition.
type Holders struct {
	Subjects []names.Subject
	Tools    Tools
	// Expiry is zero for approvals that do not expire.
	Expiry    time.Time
	Condition condition.Condition
	// Versions are those that their newest grants of the tools named.
	Versions map[int32]bool
}

// Waiting finds who holds tools, unexpired, but only in a form other than the given one.
func (h *Holdings) Waiting(tools Tools, now time.Time) []*Holders {
	return h.holders(tools, now, func(sameForm bool, _ *Terms) bool { return !sameForm })
}

// Expiring finds who holds tools in the installed form, and not past the given time.
func (a *App) Expiring(by time.Time) []*Holders {
	return a.Holdings.holders(a.Tools, a.Now, func(sameForm bool, terms *Terms) bool { return sameForm && terms.ExpiredAt(by) })
}

type holderFilter func(sameForm bool, newest *Terms) bool

func (h *Holdings) holders(tools Tools, now time.Time, wanted holderFilter) (found []*Holders) {
	type alike struct {
		limits
		tools string
	}
	groups := map[alike]*Holders{}
	var toolNames []byte
	for _, held := range h.bySubject.Values() {
		for _, own := range held.byLimits(tools, now, wanted) {
			toolNames = toolNames[:0]
			for _, tool := range own.Tools {
				toolNames = append(append(toolNames, tool.Name...), ' ')
			}
			// Written out in the lookup, the key takes no copy of the names.
			terms := limits{expiry: own.Expiry.UnixMicro(), condition: own.Condition}
			if group := groups[alike{terms, string(toolNames)}]; group != nil {
				group.Subjects = append(group.Subjects, held.subject)
				maps.Copy(group.Versions, own.Versions)
			} else {
				groups[alike{terms, string(toolNames)}] = own
				found = append(found, own)
			}
		}
	}
	return found
}

// byLimits groups the wanted tools of one subject.
func (h *holding) byLimits(tools Tools, now time.Time, wanted holderFilter) (groups []*Holders) {
	byLimits := map[limits]*Holders{}
	var last *Terms
	var group *Holders
	for tool, approvals := range h.among(tools) {
		newest := approvals[0]
		sameForm := slices.ContainsFunc(approvals, func(a Approval) bool { return a.Form().Consent == tool.Consent })
		if newest.ExpiredAt(now) || !wanted(sameForm, newest.Terms) {
			continue
		}
		// Neighbours mostly share their terms.
		if newest.Terms != last {
			last = newest.Terms
			key := limits{expiry: newest.Expiry.UnixMicro(), condition: newest.Condition}
			if group = byLimits[key]; group == nil {
				group = &Holders{Subjects: []names.Subject{h.subject}, Expiry: newest.Expiry, Condition: newest.Condition, Versions: map[int32]bool{}}
				byLimits[key] = group
				groups = append(groups, group)
			}
			group.Versions[newest.Version] = true
		}
		group.Tools = append(group.Tools, tool)
	}
	return groups
}

// A HeldForm is a tool as a version defines it.
type HeldForm struct {
	Tool    string
	Version int32
}

// LastGranted finds the forms in which the holders were last granted their tools.
func (h *Holdings) LastGranted(groups []*Holders) map[HeldForm]bool {
	forms := map[HeldForm]bool{}
	for _, group := range groups {
		for _, subject := range group.Subjects {
			for tool, approvals := range h.of(subject).among(group.Tools) {
				for _, a := range approvals {
					// A grant that sets new limits renews the earlier forms with it.
					if a.Event == approvals[0].Event {
						forms[HeldForm{tool.Name, a.Version}] = true
					}
				}
			}
		}
	}
	return forms
}
