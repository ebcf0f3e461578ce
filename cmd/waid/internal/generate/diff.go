package generate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
)

// Dependencies and build output, which a .gitignore above the project may be hiding.
const unwatched = "node_modules/\n.gradle/\n.next/\n/target/\n/build/\n/dist/\n"

// A Baseline is a project's files at one moment. It lives in a scratch repository,
// so the project needs none, and its own index is left alone.
type Baseline struct {
	dir, scratch, tree string
	err                error
}

// NewBaseline leaves any failure to Summary, since generation can do without it.
func NewBaseline(ctx context.Context, dir string) *Baseline {
	b := &Baseline{dir: dir}
	if b.scratch, b.err = os.MkdirTemp("", "waid-baseline"); b.err != nil {
		return b
	}
	b.git(ctx, "init", "--quiet")
	b.err = cmp.Or(b.err, os.WriteFile(filepath.Join(b.scratch, "unwatched"), []byte(unwatched), 0o600))
	b.add(ctx)
	b.tree = strings.TrimSpace(b.git(ctx, "write-tree"))
	return b
}

// Summary is git's --stat of what has changed since, and ends the baseline.
func (b *Baseline) Summary(ctx context.Context) (string, error) {
	defer os.RemoveAll(b.scratch)
	b.add(ctx)
	summary := b.git(ctx, "diff", "--cached", "--no-color", "--stat=110,80,60", b.tree)
	return summary, b.err
}

func (b *Baseline) add(ctx context.Context) {
	b.git(ctx, "-c", "core.excludesFile="+filepath.Join(b.scratch, "unwatched"), "-c", "core.fsmonitor=false", "add", "--all")
}

// git does nothing after a failure.
func (b *Baseline) git(ctx context.Context, args ...string) string {
	if b.err != nil {
		return ""
	}
	var stdout strings.Builder
	repository := filepath.Join(b.scratch, "git")
	b.err = stack.Command{
		Dir: b.dir, Args: append([]string{"git"}, args...), Stdout: &stdout, Timeout: time.Minute,
		Env: []string{"GIT_DIR=" + repository, "GIT_INDEX_FILE=" + filepath.Join(repository, "index"), "GIT_WORK_TREE=."},
	}.Run(ctx)
	return stdout.String()
}
