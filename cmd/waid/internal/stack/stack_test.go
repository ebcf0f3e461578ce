package stack

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCopyOverwritesNothingAndStaysInside(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	templates := fstest.MapFS{"t/kept": {Data: []byte("theirs")}, "t/below/new.tmpl": {}, "escape/link/file": {}}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kept"), []byte("mine"), 0o600))
	created, err := Copy(dir, templates, "t")
	require.NoError(t, err)
	if kept, _ := os.ReadFile(filepath.Join(dir, "kept")); string(kept) != "mine" || !slices.Equal(created, []string{"below/new"}) {
		t.Errorf("it created %v, and left %q", created, kept)
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "link")))
	if created, err := Copy(dir, templates, "escape"); err == nil {
		t.Errorf("it created %v through a link", created)
	}
}

func TestErrorEndsWithTheTail(t *testing.T) {
	err := Command{Args: []string{"sh", "-c", "seq 100000; exit 4"}}.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "exit status 4") || !strings.HasSuffix(err.Error(), "\n100000") || len(err.Error()) > 2*tailSize {
		t.Errorf("got %.200v", err)
	}
}

// The child holds a named pipe, which ends only when it does.
func TestNoChildOutlivesTheCommand(t *testing.T) {
	for name, ending := range map[string]string{"exit": "", "cancel": "wait"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error, 1)
			go func() {
				result <- Command{Dir: dir, Args: []string{"sh", "-c", "exec > pipe; sleep 300 & echo started; " + ending}}.Run(ctx)
			}()
			pipe, err := os.Open(filepath.Join(dir, "pipe"))
			require.NoError(t, err)
			defer pipe.Close()
			_ = pipe.SetDeadline(time.Now().Add(time.Minute))
			_, err = bufio.NewReader(pipe).ReadString('\n')
			require.NoError(t, err)
			if name == "cancel" {
				cancel()
			}
			_, err = io.ReadAll(pipe)
			require.NoError(t, err)
			if err := <-result; (err != nil) != (name == "cancel") {
				t.Errorf("it ended with %v", err)
			}
		})
	}
}
