package registry

import (
	"cmp"
	"context"
	"slices"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/diff"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/server/credentials"
	"github.com/ice-develop/ice/server/drift"
	"github.com/ice-develop/ice/server/live"
	"github.com/ice-develop/ice/server/paging"
)

// Review serves ReviewService.
type Review struct {
	icev1.UnimplementedReviewServiceServer
	Catalogs *catalogstore.Store
	Classes  *ClassCache
	Drift    *drift.Watcher
	Vault    *credentials.Vault
}

// A side of a diff is a candidate that the caller may read. The zero value has no tools.
type side struct {
	label, candidateID string
	manifest           *icev1.Manifest
}

func (s Review) Diff(ctx context.Context, req *icev1.DiffRequest) (*icev1.DiffResponse, error) {
	c := auth.From(ctx)
	page, err := auth.PageOf[string](c, req)
	if err != nil {
		return nil, err
	}
	from, to, err := findSides(ctx, c, req)
	if err != nil {
		return nil, err
	}
	openBefore, openAfter := startOpening(ctx, c, s.Catalogs, from.manifest), startOpening(ctx, c, s.Catalogs, to.manifest)
	counts, differing, indexErr := compareIndexes(ctx, c, from.candidateID, to.candidateID)
	resp := &icev1.DiffResponse{From: from.label, To: to.label, FromWithdrawReason: from.withdrawReason(c), Counts: counts}
	after, afterErr := openAfter()
	before, err := openBefore()
	if refusal.CatalogPurged.Is(err) {
		resp.FromPurged = true
		before.Catalog, err = outline(ctx, c, from.candidateID)
	}
	if err := cmp.Or(indexErr, err, afterErr); err != nil {
		return nil, err
	}
	if req.Filter != nil || len(req.Kinds)+len(req.Classes) > 0 {
		pair := comparison{from.candidateID, to.candidateID, resp.FromPurged}
		if differing, resp.Tally, err = s.Classes.narrow(ctx, req, pair, before, after, differing); err != nil {
			return nil, err
		}
	}
	differing = slices.DeleteFunc(differing, func(name string) bool { return name <= page.After })
	tools := diff.Tools(before, after, differing[:min(len(differing), page.Limit)])
	if err := addFindings(ctx, c, to.candidateID, after.Catalog, tools); err != nil {
		return nil, err
	}
	resp.Tools, resp.NextPageToken = paging.Cut(page, tools, func(i int) string { return differing[i] })
	return resp, nil
}

// addFindings takes the newer side's catalog.
func addFindings(ctx context.Context, c *auth.Caller, candidateID string, content *catalog.Catalog, tools []*icev1.ToolDiff) error {
	profiles, err := profilesOf(ctx, c, candidateID, content)
	if err != nil {
		return err
	}
	catalog.InParallel(len(tools), func(i int) {
		if tool := tools[i]; tool.Kind != icev1.DiffKind_DIFF_KIND_REMOVED {
			tool.Findings = profiles.Of(tool.Name).Findings()
		}
	})
	return nil
}

func findSides(ctx context.Context, c *auth.Caller, req *icev1.DiffRequest) (from, to side, err error) {
	if to, err = findSide(ctx, c, req.To); err != nil {
		return from, to, err
	}
	if req.From != "" {
		from, err = findSide(ctx, c, req.From)
		return from, to, err
	}
	_, number, _ := names.SplitVersion(req.To)
	base := diffBase(c, to, number)
	if base == nil {
		return from, to, nil
	}
	from, err = findSide(ctx, c, names.Version(base.App, base.Number))
	if number != 0 && number < base.Number {
		return to, from, err
	}
	return from, to, err
}

func findSide(ctx context.Context, c *auth.Caller, text string) (side, error) {
	app, number, numbered := names.SplitVersion(text)
	if numbered && c.Holds(icev1.Permission_PERMISSION_INSTALLER, icev1.Permission_PERMISSION_PUBLISHER, icev1.Permission_PERMISSION_AUDITOR) {
		version, err := describeVersion(ctx, c, app, number)
		return side{names.Version(app, number), version.GetCandidateId(), version.GetManifest()}, err
	}
	if err := c.Require(icev1.Permission_PERMISSION_DEVELOPER, icev1.Permission_PERMISSION_PUBLISHER); err != nil {
		return side{}, err
	}
	candidate, err := findCandidate(ctx, c, text)
	if !numbered {
		text = candidate.GetId()
	}
	return side{text, candidate.GetId(), candidate.GetManifest()}, err
}

// outline is what is left of a purged catalog: names and floors.
func outline(ctx context.Context, c *auth.Caller, candidateID string) (*catalog.Catalog, error) {
	index, err := c.Tools(ctx, candidateID)
	left := &catalog.Catalog{}
	for _, tool := range index {
		left.Tools = append(left.Tools, catalog.Tool{Name: tool.Name, Role: tool.Role})
	}
	return left, err
}

// compareIndexes counts and names the tools that differ between two candidates, and reads no blob. An empty ID has no tools.
func compareIndexes(ctx context.Context, c *auth.Caller, fromID, toID string) (*icev1.ToolCounts, []string, error) {
	var indexes [2]diff.Index
	for i, id := range []string{fromID, toID} {
		var tools live.Tools
		if id != "" {
			var err error
			if tools, err = c.Tools(ctx, id); err != nil {
				return nil, nil, err
			}
		}
		indexes[i] = make(diff.Index, len(tools))
		for _, tool := range tools {
			indexes[i][tool.Name] = tool.Consent
		}
	}
	counts, differing := diff.Compare(indexes[0], indexes[1])
	return counts, differing, nil
}
