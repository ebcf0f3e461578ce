// Package access decides what is live. The rule is in this file and does no I/O; the rest
// keeps the in-memory snapshots that it reads as fresh as the database.
package access

import (
	"iter"
	"time"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/storage/postgres"
)

// App is all that bears on one app in one tenant and mode, at one instant.
type App struct {
	Name string
	// Installation is nil unless the app is installed.
	Installation *Installation
	// Version is the installed one, or else the newest on offer, or else nil.
	Version *postgres.Version
	// Tools are the installed version's.
	Tools Tools
	// Suspensions are by tool; "" is the whole app.
	Suspensions map[string]*postgres.Suspension
	now         time.Time
}

// A Decision is LIVE or the first closed gate.
type Decision struct {
	Gate icev1.Gate
	// Tool is nil before the UNKNOWN_TOOL gate is passed.
	Tool *postgres.Tool
	// Subject and Grant name the approval that was found, whether or not it holds.
	Subject postgres.Subject
	Grant   int64
	// Timed is whether that approval has an expiry.
	Timed bool
}

// Live reports whether every gate is open.
func (d Decision) Live() bool { return d.Gate == icev1.Gate_GATE_LIVE }

// A Standing is one member's position towards one app.
type Standing struct {
	app    *App
	member *Member
	held   []*holding
}

// For gathers the approvals that cover a member.
func (a *App) For(member *Member) Standing {
	s := Standing{app: a, member: member}
	if a.Installation != nil {
		for _, subject := range member.Subjects {
			if held, ok := a.Installation.holdings.Get(subject); ok {
				s.held = append(s.held, held)
			}
		}
	}
	return s
}

// Decide says whether the named tool is live.
func (s Standing) Decide(toolName string) Decision {
	return s.decide(s.app.Tools.Find(toolName))
}

// Live yields, in order, the live tools whose names sort after the given one.
func (s Standing) Live(after string) iter.Seq[*postgres.Tool] {
	return func(yield func(*postgres.Tool) bool) {
		for _, tool := range s.app.Tools.After(after) {
			if s.decide(tool).Live() && !yield(tool) {
				return
			}
		}
	}
}

// decide is the one rule for listing, checking and calling.
func (s Standing) decide(tool *postgres.Tool) Decision {
	switch {
	case s.app.Version == nil:
		return Decision{Gate: icev1.Gate_GATE_NOT_PUBLISHED}
	case s.app.Installation == nil:
		return Decision{Gate: icev1.Gate_GATE_NOT_INSTALLED}
	case s.app.Version.Withdrawn:
		return Decision{Gate: icev1.Gate_GATE_WITHDRAWN}
	case tool == nil:
		return Decision{Gate: icev1.Gate_GATE_UNKNOWN_TOOL}
	case s.app.Suspensions[""] != nil || s.app.Suspensions[tool.Name] != nil:
		return Decision{Gate: icev1.Gate_GATE_SUSPENDED, Tool: tool}
	case !s.member.MCPAccess:
		return Decision{Gate: icev1.Gate_GATE_MCP_ACCESS_REVOKED, Tool: tool}
	}
	decision := s.approve(tool)
	if decision.Live() && s.member.Role < tool.Role {
		decision.Gate = icev1.Gate_GATE_ROLE_TOO_LOW
	}
	return decision
}

// approve finds an approval that holds. Failing that, an expired approval of this very
// definition says more than an approval of another.
func (s Standing) approve(tool *postgres.Tool) Decision {
	nearest := Decision{Gate: icev1.Gate_GATE_NOT_GRANTED, Tool: tool}
	for _, held := range s.held {
		for _, a := range held.of(tool.Name) {
			found := Decision{Tool: tool, Subject: held.subject, Grant: a.grant, Timed: a.expiry != 0}
			same := a.form.Value().consent == tool.Consent
			switch {
			case same && !a.expired(s.app.now):
				found.Gate = icev1.Gate_GATE_LIVE
				return found
			case same:
				found.Gate = icev1.Gate_GATE_GRANT_EXPIRED
				nearest = found
			case nearest.Gate == icev1.Gate_GATE_NOT_GRANTED:
				found.Gate = icev1.Gate_GATE_CHANGED_SINCE_GRANT
				nearest = found
			}
		}
	}
	return nearest
}
