package registry

import (
	"context"
	"slices"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/filter"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/server/lookup"
	"github.com/ice-develop/ice/server/paging"
)

type toolsRequest interface {
	paging.Request
	GetSearch() string
	GetSeverity() icev1.Severity
	GetNames() []string
	GetFilter() *icev1.ToolFilter
}

// listTools pages through a catalog that the caller may see.
func listTools(ctx context.Context, c *auth.Caller, store *catalogstore.Store, id string, m *icev1.Manifest, req toolsRequest) (*icev1.ListVersionToolsResponse, error) {
	named, search := req.GetNames(), names.Search(req.GetSearch())
	if err := lookup.CheckToolCount(named); err != nil {
		return nil, err
	}
	matcher, err := filter.New(req.GetFilter(), nil, nil)
	if err != nil {
		return nil, err
	}
	page, err := auth.PageOf[string](c, req)
	if err != nil {
		return nil, err
	}
	index, err := c.Tools(ctx, id)
	if err != nil {
		return nil, err
	}
	content, err := lookup.Catalog(ctx, c, store, m)
	if err != nil {
		return nil, err
	}
	profiles, err := profilesOf(ctx, c, id, content)
	if err != nil {
		return nil, err
	}
	var tools []*icev1.Tool
	// The index and the catalog hold the same tools in the same order.
	for i, profile := range profiles {
		if !search(profile.Name) || len(named) > 0 && !slices.Contains(named, profile.Name) || profile.Severity < req.GetSeverity() {
			continue
		}
		if matcher.Match(filter.Tool{Profile: profile}) && profile.Name > page.After && len(tools) < page.Limit {
			tools = append(tools, &icev1.Tool{
				Name: profile.Name, Role: index[i].Role, ConsentDigest: index[i].Consent.String(), Definition: content.Tools[i].Definition,
				Effect: profile.Effect, Findings: profile.Findings(),
			})
		}
	}
	resp := &icev1.ListVersionToolsResponse{Tally: matcher.Tally}
	resp.Tools, resp.NextPageToken = paging.Cut(page, tools, func(i int) string { return tools[i].Name })
	return resp, nil
}

func profilesOf(ctx context.Context, c *auth.Caller, candidateID string, content *catalog.Catalog) (catalog.Profiles, error) {
	return content.Profiles(func() ([]icev1.Severity, error) { return c.DB.Severities(ctx, candidateID) })
}
