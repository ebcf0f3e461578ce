package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ice-develop/ice/storage/embedded"
)

const self = "github.com/ice-develop/ice/internal/bench"

// A rig is everything that the rows run against, all under one scratch directory.
type rig struct {
	scale                 scale
	bin, dir              string
	databasePID           int
	ice, noop, app, proxy *service
	bare                  *bareStore
	// platformKey and publisher are the API key and the session of tenant ice's admin.
	platformKey, publisher string
	tenants                []tenant
	closers                []func() error
}

func (r *rig) start(ctx context.Context, parent string) (err error) {
	if r.bin, err = filepath.Abs(r.bin); err != nil {
		return err
	}
	for _, program := range []string{"ice", "waid"} {
		if _, err := exec.LookPath(filepath.Join(r.bin, program)); err != nil {
			return fmt.Errorf("run `make build` first: %w", err)
		}
	}
	if r.dir, err = os.MkdirTemp(parent, "ice-bench-"); err != nil {
		return err
	}
	r.onClose(func() error { return os.RemoveAll(r.dir) })
	cluster, err := embedded.Start(ctx, r.path("postgres"))
	if err != nil {
		return err
	}
	r.onClose(cluster.Stop)
	pidFile, err := os.ReadFile(r.path("postgres", "data", "postmaster.pid"))
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(string(pidFile), &r.databasePID); err != nil {
		return err
	}
	if err := r.startICE(ctx, cluster); err != nil {
		return err
	}
	return r.startFloors(ctx, cluster)
}

// startICE takes an operator's steps: migrate, bootstrap, serve.
func (r *rig) startICE(ctx context.Context, cluster *embedded.Postgres) error {
	database, err := cluster.Database(ctx, "ice")
	if err != nil {
		return err
	}
	ice, asOwner := filepath.Join(r.bin, "ice"), "--owner-database-url="+database.OwnerURL
	if _, err := output(r.command(ctx, ice, "migrate", asOwner)); err != nil {
		return err
	}
	if r.platformKey, err = output(r.command(ctx, ice, "bootstrap", asOwner, "--admin", admin)); err != nil {
		return err
	}
	r.ice, err = r.serve(ctx, ice, "serve", "--database-url", database.RuntimeURL, "--blob-dir", r.path("blobs"),
		"--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0", "--public-url", "http://127.0.0.1",
		"--encryption-key", rand.Text()+rand.Text(), "--allow-ranges", "127.0.0.0/8")
	return err
}

func (r *rig) startFloors(ctx context.Context, cluster *embedded.Postgres) (err error) {
	// As programs of their own, the floors pay for none of this tool's imports.
	if _, err := output(r.command(ctx, "go", "build", "-o", r.dir, self+"/noop", self+"/app", self+"/proxy", self+"/reencode")); err != nil {
		return err
	}
	if r.noop, err = r.serve(ctx, r.path("noop")); err != nil {
		return err
	}
	if r.app, err = r.serveTools(ctx, generate(r.scale.tools)); err != nil {
		return err
	}
	if r.proxy, err = r.serve(ctx, r.path("proxy"), r.app.url); err != nil {
		return err
	}
	database, err := cluster.Database(ctx, "floor")
	if err != nil {
		return err
	}
	if r.bare, err = openBareStore(ctx, database.OwnerURL, r.path("floor-blobs")); err == nil {
		r.onClose(r.bare.close)
	}
	return err
}

func (r *rig) path(parts ...string) string { return filepath.Join(r.dir, filepath.Join(parts...)) }

func (r *rig) onClose(closer func() error) { r.closers = append(r.closers, closer) }

func (r *rig) close() (err error) {
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
