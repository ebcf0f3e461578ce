// Package audit serves the logs of changes and of calls.
package audit

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/calllog"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/paging"
)

// Service serves AuditService.
type Service struct {
	icev1.UnimplementedAuditServiceServer
	Calls *calllog.Log
}

func (Service) ListAuditEvents(ctx context.Context, req *icev1.ListAuditEventsRequest) (*icev1.ListAuditEventsResponse, error) {
	c := identity.From(ctx)
	page, err := identity.PageOf[int64](c, req)
	if err != nil {
		return nil, err
	}
	events, err := c.DB.ListEvents(ctx, page.After, page.Limit)
	resp := &icev1.ListAuditEventsResponse{}
	resp.Events, resp.NextPageToken = paging.Cut(page, events, func(i int) int64 { return events[i].Number })
	return resp, err
}
