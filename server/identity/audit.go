package identity

import (
	"context"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/paging"
)

// Audit serves AuditService.
type Audit struct {
	icev1.UnimplementedAuditServiceServer
}

func (Audit) ListAuditEvents(ctx context.Context, req *icev1.ListAuditEventsRequest) (*icev1.ListAuditEventsResponse, error) {
	c := From(ctx)
	page, err := PageOf[int64](c, req)
	if err != nil {
		return nil, err
	}
	events, err := c.DB.ListEvents(ctx, page.After, page.Limit)
	resp := &icev1.ListAuditEventsResponse{}
	resp.Events, resp.NextPageToken = paging.Cut(page, events, func(i int) int64 { return events[i].Number })
	return resp, err
}
