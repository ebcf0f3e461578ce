package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ice-develop/ice/internal/catalog/diff"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/server/live"
	"github.com/ice-develop/ice/storage/postgres"
)

// riskierChanges compares a version's tools with the given forms of them.
func riskierChanges(ctx context.Context, c *auth.Caller, store *catalogstore.Store, version *postgres.Version, held map[live.HeldForm]bool) ([]*icev1.RiskierChange, error) {
	if len(held) == 0 {
		return nil, nil
	}
	manifest, err := c.Manifest(ctx, version.CandidateID)
	if err != nil {
		return nil, err
	}
	openAfter := startOpening(ctx, c, store, manifest)
	toolsByVersion := map[int32][]string{}
	for form := range held {
		toolsByVersion[form.Version] = append(toolsByVersion[form.Version], form.Tool)
	}
	var riskier []*icev1.RiskierChange
	for number, tools := range toolsByVersion {
		before, err := openVersion(ctx, c, store, version.App, number)
		after, afterErr := openAfter()
		if afterErr != nil {
			return nil, afterErr
		}
		switch {
		case err == nil:
			for i, changes := range diff.Risks(before, after, tools) {
				for _, change := range changes {
					riskier = append(riskier, &icev1.RiskierChange{Tool: tools[i], HeldVersion: number, Summary: change.Summary})
				}
			}
		case refusal.CatalogPurged.Is(err) || refusal.CatalogDamaged.Is(err):
			for _, tool := range tools {
				riskier = append(riskier, &icev1.RiskierChange{Tool: tool, HeldVersion: number, Summary: "cannot be compared, as that catalog is gone"})
			}
		default:
			return nil, err
		}
	}
	slices.SortStableFunc(riskier, func(a, b *icev1.RiskierChange) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(b.HeldVersion, a.HeldVersion))
	})
	return riskier, nil
}

func refuseRiskier(version string, riskier []*icev1.RiskierChange) error {
	changes := make([]string, len(riskier))
	for i, change := range riskier {
		changes[i] = fmt.Sprintf("%s since version %d (%s)", change.Tool, change.HeldVersion, change.Summary)
	}
	return refusal.RiskierChange.Errorf(
		"nothing was granted, as %s has riskier changes: %.1500s; confirm them in the console or with an up-to-date `ice`, or grant the tools by name",
		version, names.Some(changes))
}

func riskierTools(riskier []*icev1.RiskierChange) []string {
	tools := make([]string, len(riskier))
	for i, change := range riskier {
		tools[i] = change.Tool
	}
	return distinct(tools)
}
