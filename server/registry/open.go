package registry

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/diff"
	"github.com/ice-develop/ice/internal/panics"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/server/lookup"
)

// open takes a nil manifest for a side without tools.
func open(ctx context.Context, c *auth.Caller, store *catalogstore.Store, manifest *icev1.Manifest) (diff.Side, error) {
	if manifest == nil {
		return diff.Side{}, nil
	}
	content, err := lookup.Catalog(ctx, c, store, manifest)
	return diff.Side{Catalog: content, Target: catalog.TargetOf(manifest)}, err
}

// startOpening lets a catalog come from the blob store while the caller does something else.
func startOpening(ctx context.Context, c *auth.Caller, store *catalogstore.Store, manifest *icev1.Manifest) (wait func() (diff.Side, error)) {
	var opened diff.Side
	var opening errgroup.Group
	opening.Go(func() (err error) {
		defer panics.Catch(&err)
		opened, err = open(ctx, c, store, manifest)
		return err
	})
	return func() (diff.Side, error) {
		err := opening.Wait()
		return opened, err
	}
}

func openVersion(ctx context.Context, c *auth.Caller, store *catalogstore.Store, app string, number int32) (diff.Side, error) {
	version, err := findVersion(c, app, number)
	if err != nil {
		return diff.Side{}, err
	}
	manifest, err := c.Manifest(ctx, version.CandidateID)
	if err != nil {
		return diff.Side{}, err
	}
	return open(ctx, c, store, manifest)
}
