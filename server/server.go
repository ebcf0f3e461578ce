// Package server wires ICE's services to their listeners.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/calllog"
	"github.com/ice-develop/ice/server/catalogs"
	"github.com/ice-develop/ice/server/egress"
	"github.com/ice-develop/ice/server/gateway"
	"github.com/ice-develop/ice/server/sealing"
	"github.com/ice-develop/ice/server/signing"
	"github.com/ice-develop/ice/server/upstream"
	"github.com/ice-develop/ice/storage/blob"
	"github.com/ice-develop/ice/storage/postgres"
)

// Config is what one replica runs on.
type Config struct {
	DB    *postgres.DB
	Blobs blob.Store
	// Serve closes both listeners.
	GRPC, HTTP net.Listener
	// TLS, if set, applies to both listeners.
	TLS *tls.Config
	// PublicURL is where agents and apps reach the HTTP port, without a final slash.
	PublicURL string
	// Sealer encrypts the secrets that the database holds.
	Sealer *sealing.Sealer
	// AllowedRanges are the private or loopback addresses to which the server may connect.
	AllowedRanges []netip.Prefix
	Limits        gateway.Limits
	CallRetention time.Duration
	Log           *slog.Logger
	// Now tells what has expired. Default: the system's clock.
	Now func() time.Time
}

// parts are what the listeners share.
type parts struct {
	replica  *access.Replica
	catalogs *catalogs.Store
	calls    *calllog.Log
	signer   *signing.Signer
	apps     *upstream.Client
	gateway  *gateway.Gateway
}

func assemble(config Config) *parts {
	p := &parts{
		replica: access.NewReplica(config.DB, config.Now), catalogs: catalogs.New(config.Blobs), calls: calllog.New(config.DB, config.Log),
		apps: upstream.New(egress.Transport(config.AllowedRanges)),
	}
	p.signer = signing.New(p.replica, config.Sealer, config.PublicURL, config.Log)
	p.gateway = gateway.New(gateway.Config{
		Replica: p.replica, Catalogs: p.catalogs, Calls: p.calls, Signer: p.signer, Apps: p.apps,
		PublicURL: config.PublicURL, Limits: config.Limits, Log: config.Log,
	})
	return p
}

func (p *parts) close() {
	p.apps.Close()
	p.calls.Close()
	p.replica.Close()
}

// Serve runs one replica until ctx ends, and then lets requests in flight finish.
func Serve(ctx context.Context, config Config) error {
	if config.Now == nil {
		config.Now = time.Now
	}
	p := assemble(config)
	defer p.close()
	api, err := newAPI(config, p)
	if err := cmp.Or(err, p.signer.CheckSealer(context.WithoutCancel(ctx))); err != nil {
		return errors.Join(err, config.GRPC.Close(), config.HTTP.Close())
	}
	web := newWeb(config, p)
	web.RegisterOnShutdown(p.gateway.StopListening)

	group, ctx := errgroup.WithContext(ctx)
	// No call that is within its time limit is cut short.
	patience := config.Limits.CallTimeout + 10*time.Second
	group.Go(func() error { return api.serve(config.GRPC) })
	group.Go(func() error { return serveWeb(web, config.HTTP) })
	group.Go(func() error { return p.keepHouse(ctx, config) })
	group.Go(func() error { return drain(ctx, patience, api.stop) })
	group.Go(func() error { return drain(ctx, patience, func(ctx context.Context) { stopWeb(ctx, web) }) })
	return group.Wait()
}

// drain calls stop once ctx ends, with a deadline for being gentle.
func drain(ctx context.Context, patience time.Duration, stop func(context.Context)) error {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	stop(ctx)
	return nil
}
