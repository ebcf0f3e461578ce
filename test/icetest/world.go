// Package icetest runs the real server for tests, on a real PostgreSQL and S3 protocol.
// A package that uses it calls pgtest.Main from its TestMain.
package icetest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server"
	"github.com/ice-develop/ice/server/directory"
	"github.com/ice-develop/ice/server/egress"
	"github.com/ice-develop/ice/server/gateway"
	"github.com/ice-develop/ice/server/sealing"
	"github.com/ice-develop/ice/storage/blob"
	"github.com/ice-develop/ice/storage/blob/blobtest"
	"github.com/ice-develop/ice/storage/embedded"
	"github.com/ice-develop/ice/storage/embedded/pgtest"
	"github.com/ice-develop/ice/storage/postgres"
)

// EncryptionKey is every replica's.
const EncryptionKey = "a key for tests and of no other use"

// A World is one database and bucket, with tenant ice and a first replica.
type World struct {
	*Replica
	Database embedded.Database
	Blobs    blob.Store
	Bucket   blob.S3Config
	// ICEKey is the API key of "root", an admin and publisher of ice.
	ICEKey string

	t     testing.TB
	ahead atomic.Int64
}

// A Replica is one running server.
type Replica struct {
	Conn *grpc.ClientConn
	// URL is the HTTP port's.
	URL string
	t   testing.TB
}

// New starts a world that ends with the test. Adjust changes the first replica's configuration.
func New(t testing.TB, adjust ...func(*server.Config)) *World {
	t.Helper()
	bucket := blobtest.S3(t)
	blobs := Must(blob.OpenS3(t.Context(), bucket))(t)
	t.Cleanup(blobs.Close)
	w := &World{t: t, Database: pgtest.Migrated(t), Blobs: blobs, Bucket: bucket}
	owner := Must(postgres.OpenAsOwner(t.Context(), w.Database.OwnerURL))(t)
	defer owner.Close()
	w.ICEKey = Must(directory.Bootstrap(t.Context(), owner, icev1.PlatformTenant, "root"))(t)
	w.Replica = w.AddReplica(adjust...)
	return w
}

// AddReplica starts another server on the world's database and bucket.
func (w *World) AddReplica(adjust ...func(*server.Config)) *Replica {
	t := w.t
	t.Helper()
	config := server.Config{
		DB: Must(postgres.Open(t.Context(), w.Database.RuntimeURL))(t), Blobs: w.Blobs, GRPC: listen(t), HTTP: listen(t),
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Now: w.Now,
		Sealer: Must(sealing.New(EncryptionKey))(t), AllowedRanges: egress.Loopback, Limits: gateway.DefaultLimits, CallRetention: 30 * 24 * time.Hour,
	}
	// All replicas share the first one's address, as they would a load balancer's.
	if config.PublicURL = "http://" + config.HTTP.Addr().String(); w.Replica != nil {
		config.PublicURL = w.URL
	}
	t.Cleanup(config.DB.Close)
	for _, change := range adjust {
		change(&config)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, config) }()
	conn := Must(grpc.NewClient(config.GRPC.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
	t.Cleanup(func() {
		_ = conn.Close()
		// A connection that has yet to send a request would hold up the drain.
		http.DefaultClient.CloseIdleConnections()
		stop()
		if err := <-stopped; err != nil {
			t.Errorf("the server failed: %v", err)
		}
	})
	return &Replica{Conn: conn, URL: "http://" + config.HTTP.Addr().String(), t: t}
}

// Connect is for a server in another process, at these addresses.
func Connect(t testing.TB, grpcAddress, httpAddress string) *Replica {
	t.Helper()
	conn := Must(grpc.NewClient("passthrough:///"+grpcAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return &Replica{Conn: conn, URL: "http://" + httpAddress, t: t}
}

// Now is the replicas' clock.
func (w *World) Now() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }

// Advance moves the replicas' clock forward.
func (w *World) Advance(d time.Duration) { w.ahead.Add(int64(d)) }

// ICE opens a session of the ICE admin.
func (w *World) ICE(env icev1.Env) *Client { return w.Login(w.ICEKey, env) }

// Tenant makes a tenant, and returns the API key of its admin, who is named "admin" and has both duties.
func (w *World) Tenant(key string) string {
	w.t.Helper()
	return Must(w.ICE(Prod).CreateTenant(w.t.Context(), &icev1.CreateTenantRequest{Tenant: key, Admin: "admin"}))(w.t).Secret
}

func listen(t testing.TB) net.Listener {
	return Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
}

// Must unwraps a result or fails the test: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Holds reports whether the text is anywhere in any table.
func (w *World) Holds(text string) bool {
	w.t.Helper()
	return pgtest.Holds(w.t, w.Database, text)
}

// SQL runs statements as the database's superuser.
func (w *World) SQL(statements string) {
	w.t.Helper()
	pgtest.Exec(w.t, w.Database, statements)
}
