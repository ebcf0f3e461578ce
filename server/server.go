// Package server wires ICE's services to their listeners.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/catalogs"
	"github.com/ice-develop/ice/storage/blob"
	"github.com/ice-develop/ice/storage/postgres"
)

const drainTimeout = 20 * time.Second

// Config is what one replica runs on.
type Config struct {
	DB    *postgres.DB
	Blobs blob.Store
	// Serve closes both listeners.
	GRPC, HTTP net.Listener
	// TLS, if set, applies to both listeners.
	TLS *tls.Config
	Log *slog.Logger
	// Now tells what has expired. Default: the system's clock.
	Now func() time.Time
}

// Serve runs one replica until ctx ends, and then lets requests in flight finish.
func Serve(ctx context.Context, config Config) error {
	if config.Now == nil {
		config.Now = time.Now
	}
	replica := access.NewReplica(config.DB, config.Now)
	defer replica.Close()

	api, err := newAPI(config, replica, catalogs.New(config.Blobs))
	if err != nil {
		return errors.Join(err, config.GRPC.Close(), config.HTTP.Close())
	}
	web := newWeb(config, replica)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return api.serve(config.GRPC) })
	group.Go(func() error { return serveWeb(web, config.HTTP) })
	group.Go(func() error { return drain(ctx, api.stop) })
	group.Go(func() error { return drain(ctx, func(ctx context.Context) { stopWeb(ctx, web) }) })
	return group.Wait()
}

// drain calls stop once ctx ends, with a deadline for being gentle.
func drain(ctx context.Context, stop func(context.Context)) error {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	stop(ctx)
	return nil
}
