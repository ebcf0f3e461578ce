package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ice-develop/ice/storage/embedded"
)

const self = "github.com/ice-develop/ice/internal/bench"

// A host has what all servers of a run share: one scratch directory, one PostgreSQL, and the floors.
type host struct {
	// peers is the directory of the peers' programs, or empty.
	bin, peers, dir  string
	cluster          *embedded.Postgres
	databasePID      int
	noop, app, proxy *service
	appTools         template
	bare             *bareStore
	// notes are printed below the table.
	notes   []func() string
	closers []func() error
}

func (h *host) start(ctx context.Context, parent string, tools int) (err error) {
	if h.bin, err = holding(h.bin, "ice", "waid"); err != nil {
		return fmt.Errorf("run `make build` first: %w", err)
	}
	if h.peers != "" {
		if h.peers, err = holding(h.peers, "openfga", "registry"); err != nil {
			return fmt.Errorf("`make bench-peers` installs the peers: %w", err)
		}
	}
	if parent, err = filepath.Abs(parent); err != nil {
		return err
	}
	if h.dir, err = os.MkdirTemp(parent, "ice-bench-"); err != nil {
		return err
	}
	h.onClose(func() error { return os.RemoveAll(h.dir) })
	if h.cluster, err = embedded.Start(ctx, h.path("postgres")); err != nil {
		return err
	}
	h.onClose(h.cluster.Stop)
	pidFile, err := os.ReadFile(h.path("postgres", "data", "postmaster.pid"))
	if err != nil {
		return err
	}
	if _, err := fmt.Sscan(string(pidFile), &h.databasePID); err != nil {
		return err
	}
	h.appTools = generate(tools)
	return h.startFloors(ctx)
}

// holding returns the absolute path of a directory, and fails unless it holds the programs.
func holding(dir string, programs ...string) (string, error) {
	dir, err := filepath.Abs(dir)
	for _, program := range programs {
		if err == nil {
			_, err = exec.LookPath(filepath.Join(dir, program))
		}
	}
	return dir, err
}

func (h *host) startFloors(ctx context.Context) (err error) {
	// As programs of their own, the floors pay for none of this tool's imports.
	if _, err := output(h.command(ctx, "go", "build", "-o", h.dir, self+"/noop", self+"/app", self+"/proxy", self+"/reencode")); err != nil {
		return err
	}
	if h.noop, err = h.serve(h.command(ctx, h.path("noop"))); err != nil {
		return err
	}
	if h.app, err = h.serveTools(ctx, h.appTools); err != nil {
		return err
	}
	if h.proxy, err = h.serve(h.command(ctx, h.path("proxy"), h.app.url)); err != nil {
		return err
	}
	database, err := h.cluster.Database(ctx, "floor")
	if err != nil {
		return err
	}
	if h.bare, err = openBareStore(ctx, database.OwnerURL, h.path("floor-blobs")); err == nil {
		h.onClose(h.bare.close)
	}
	return err
}

func (h *host) path(parts ...string) string { return filepath.Join(h.dir, filepath.Join(parts...)) }

func (h *host) onClose(closer func() error) { h.closers = append(h.closers, closer) }

func (h *host) close() (err error) {
	for _, closer := range slices.Backward(h.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
