package server

import (
	"context"
	"errors"
	"net"
	"runtime"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/ice-develop/ice/internal/catalog"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/audit"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/registry"
)

// api is the gRPC server.
type api struct {
	server *grpc.Server
	health *health.Server
}

// GRPCOptions are the server's limits and tuning.
func GRPCOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		// Above the largest catalog, so that one just past the limit is refused by name.
		grpc.MaxRecvMsgSize(catalog.MaxCatalogSize + 8<<20),
		grpc.MaxHeaderListSize(16 << 10),
		grpc.MaxConcurrentStreams(256),
		// Reused goroutines keep their grown stacks, and fixed windows spare a ping for each message.
		grpc.NumStreamWorkers(uint32(16 * runtime.GOMAXPROCS(0))),
		grpc.StaticStreamWindowSize(1 << 20),
		grpc.StaticConnWindowSize(4 << 20),
		grpc.WaitForHandlers(true),
	}
}

func newAPI(config Config, p *parts) (*api, error) {
	options := GRPCOptions()
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	a := &api{server: grpc.NewServer(options...), health: health.NewServer()}
	grpc_health_v1.RegisterHealthServer(a.server, a.health)
	reflection.Register(a.server)

	guarded := &guard{server: a.server, replica: p.replica, log: config.Log}
	icev1.RegisterSessionServiceServer(guarded, identity.Sessions{PublicURL: config.PublicURL})
	icev1.RegisterTenantServiceServer(guarded, identity.Tenants{})
	icev1.RegisterMemberServiceServer(guarded, identity.Members{})
	icev1.RegisterGroupServiceServer(guarded, identity.Groups{})
	icev1.RegisterKeyServiceServer(guarded, identity.Keys{})
	icev1.RegisterAuditServiceServer(guarded, audit.Service{Calls: p.calls})
	icev1.RegisterSigningServiceServer(guarded, p.signer)
	icev1.RegisterCandidateServiceServer(guarded, registry.Candidates{Catalogs: p.catalogs})
	icev1.RegisterVersionServiceServer(guarded, registry.Versions{Catalogs: p.catalogs})
	icev1.RegisterInstallationServiceServer(guarded, registry.Installations{})
	icev1.RegisterGrantServiceServer(guarded, registry.Grants{})
	icev1.RegisterReviewServiceServer(guarded, registry.Review{Catalogs: p.catalogs})
	icev1.RegisterEmergencyServiceServer(guarded, registry.Emergency{Catalogs: p.catalogs, Forget: p.forgetPurged})
	icev1.RegisterAccessServiceServer(guarded, registry.Access{})
	return a, guarded.err
}

func (a *api) serve(listener net.Listener) error {
	if err := a.server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func (a *api) stop(ctx context.Context) {
	a.health.Shutdown()
	defer context.AfterFunc(ctx, a.server.Stop)()
	a.server.GracefulStop()
}
