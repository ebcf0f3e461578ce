package access

import (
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
