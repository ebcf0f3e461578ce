package registry

import (
	"context"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

func (Versions) Withdraw(ctx context.Context, req *icev1.WithdrawRequest) (*icev1.WithdrawResponse, error) {
	c := identity.From(ctx)
	if err := checkReason(req.Reason, !req.DryRun); err != nil {
		return nil, err
	}
	err := c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		version, err := findVersion(c, req.App, req.Version)
		if err != nil || version.Withdrawn || req.DryRun {
			return nil, err
		}
		change.WithdrawVersion(version, req.Reason, c.Now)
		return c.Event("version.withdraw", names.Version(req.App, req.Version), "candidate", version.CandidateID, "reason", req.Reason), nil
	})
	if err != nil {
		return nil, err
	}
	resp := &icev1.WithdrawResponse{Installers: &icev1.Installers{Version: req.Version}}
	if resp.Version, err = describeVersion(ctx, c, req.App, req.Version); err != nil {
		return nil, err
	}
	if resp.Version.WithdrawTime == nil {
		resp.Version.WithdrawTime, resp.Version.WithdrawReason = timestamppb.New(c.Now), req.Reason
	}
	if other := c.Newest(c.Mode, req.App, func(v *postgres.Version) bool { return !v.Withdrawn && v.Number != req.Version }); other != nil {
		resp.Fallback = other.Number
	}
	groups, err := c.DB.Installers(ctx, c.Mode, req.App)
	for _, group := range groups {
		if group.Version == req.Version {
			resp.Installers = group
		}
	}
	return resp, err
}

func checkReason(reason string, required bool) error {
	if required && strings.TrimSpace(reason) == "" {
		return refusal.BadRequest.Errorf("give a reason with --reason: those who installed the app will read it")
	}
	return identity.CheckReason(reason)
}
