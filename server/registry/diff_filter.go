package registry

import (
	"context"

	"github.com/maypok86/otter/v2"

	"github.com/ice-develop/ice/internal/catalog/diff"
	"github.com/ice-develop/ice/internal/catalog/filter"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
)

const maxCachedSummaries = 100_000

// A ClassCache remembers how the tools of two candidates differ, as every page of a diff counts them all.
// Candidates never change, and a caller reaches an entry only after reading both.
type ClassCache struct {
	summaries *otter.Cache[comparison, []diff.Summary]
}

type comparison struct {
	from, to   string
	fromPurged bool
}

// NewClassCache returns an empty one.
func NewClassCache() *ClassCache {
	return &ClassCache{otter.Must(&otter.Options[comparison, []diff.Summary]{
		MaximumWeight: maxCachedSummaries,
		Weigher:       func(_ comparison, summaries []diff.Summary) uint32 { return uint32(len(summaries) + 10) },
	})}
}

// narrow returns those of the differing tools that the request asks for, and counts them all.
func (cache *ClassCache) narrow(
	ctx context.Context, req *icev1.DiffRequest, pair comparison, before, after diff.Side, differing []string,
) ([]string, *icev1.ToolTally, error) {
	matcher, err := filter.New(req.Filter, req.Kinds, req.Classes)
	if err != nil {
		return nil, nil, err
	}
	summaries, err := cache.summaries.Get(ctx, pair, otter.LoaderFunc[comparison, []diff.Summary](
		func(context.Context, comparison) ([]diff.Summary, error) {
			return diff.Summaries(before, after, differing), nil
		}))
	var matching []string
	for i, summary := range summaries {
		candidateID, definedBy := pair.to, after.Catalog
		if summary.Kind == icev1.DiffKind_DIFF_KIND_REMOVED {
			candidateID, definedBy = pair.from, before.Catalog
		}
		profiles, err := profilesOf(ctx, auth.From(ctx), candidateID, definedBy)
		if err != nil {
			return nil, nil, err
		}
		if matcher.Match(filter.Tool{Profile: profiles.Of(differing[i]), Summary: summary}) {
			matching = append(matching, differing[i])
		}
	}
	return matching, matcher.Tally, err
}
