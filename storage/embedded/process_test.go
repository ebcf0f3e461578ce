package embedded_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/storage/embedded"
)

const hostVariable = "ICE_TEST_EMBEDDED_HOST"

func TestMain(m *testing.M) {
	dir := os.Getenv(hostVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := runHost(dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// runHost stands in for `ice dev`: it prints its URL, and after Ctrl-C it serves until its input closes.
func runHost(dir string) error {
	interrupted, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	p, err := embedded.Start(interrupted, dir)
	if err != nil {
		return err
	}
	fmt.Println(p.SuperuserURL("postgres"))
	go func() {
		<-interrupted.Done()
		fmt.Println("draining")
	}()
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, p.Stop())
}

func TestLifeOfAHost(t *testing.T) {
	t.Parallel()
	users := map[string]*syscall.Credential{"current user": nil}
	if os.Geteuid() == 0 {
		users["ordinary user"] = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	for name, user := range users {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home, binary := newHome(t, user)
			dir := filepath.Join(home, "it's a \"long\", $odd path"+strings.Repeat(" é", 50))
			launch := func() *host { return launchHost(t, binary, dir, user) }

			t.Log("kill -9 during initdb")
			h := launch()
			await(t, "initdb", func() bool { return exists(dir, "data.new", "PG_VERSION") || exists(dir, "data") })
			h.signal(syscall.SIGKILL)

			t.Log("kill -9 and an immediate restart")
			for visits := range 3 {
				h = launch()
				wantAnswer(t, h.line(), visit, fmt.Sprint(visits+1))
				h.signal(syscall.SIGKILL)
			}

			t.Log("a second instance, and Ctrl-C")
			h = launch()
			url := h.line()
			if got := launch().line(); !strings.Contains(got, "in use by another running instance") {
				t.Errorf("a second instance said %q", got)
			}
			h.signal(syscall.SIGINT)
			h.line()
			wantAnswer(t, url, visit, "4")
			require.NoError(t, h.input.Close())
			require.NoError(t, h.cmd.Wait())
			if !gone(t, dir, url) {
				t.Error("Stop left something behind")
			}

			t.Log("kill -9 leaves no orphan, even with a client connected")
			h = launch()
			url = h.line()
			client, err := pgx.Connect(t.Context(), url)
			require.NoError(t, err)
			defer client.Close(t.Context())
			h.signal(syscall.SIGKILL)
			await(t, "PostgreSQL to end", func() bool { return gone(t, dir, url) })
			wantPrivate(t, home)
			wantPrivate(t, dir)
		})
	}
}

// newHome returns a directory that only user can enter, and a copy of the test binary that user can run.
func newHome(t *testing.T, user *syscall.Credential) (home, binary string) {
	binary, err := os.Executable()
	require.NoError(t, err)
	home, err = os.MkdirTemp("/tmp", "ice-home-") //nolint:usetesting // Another user cannot reach t.TempDir.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(home)) })
	if user == nil {
		return home, binary
	}
	require.NoError(t, exec.Command("install", "-m", "755", binary, filepath.Join(home, "host")).Run())
	require.NoError(t, os.Chown(home, int(user.Uid), int(user.Gid)))
	return home, filepath.Join(home, "host")
}

type host struct {
	t      *testing.T
	cmd    *exec.Cmd
	input  io.Closer
	output *bufio.Scanner
}

func launchHost(t *testing.T, binary, dir string, user *syscall.Credential) *host {
	cmd := exec.CommandContext(t.Context(), binary)
	cmd.Env = append(os.Environ(), hostVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: user}
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &host{t, cmd, input, bufio.NewScanner(output)}
}

func (h *host) line() string {
	h.t.Helper()
	if !h.output.Scan() {
		h.t.Fatal("the host ended without a word")
	}
	return h.output.Text()
}

// signal reaches the host's whole process group, as a terminal's signals do.
func (h *host) signal(sig syscall.Signal) {
	require.NoError(h.t, syscall.Kill(-h.cmd.Process.Pid, sig))
}

// gone reports whether PostgreSQL shut down cleanly, and none of its processes or sockets is left.
func gone(t *testing.T, dir, url string) bool {
	data, err := os.Open(filepath.Join(dir, "data"))
	require.NoError(t, err)
	defer data.Close()
	return !exists(dir, "data", "postmaster.pid") && !exists(socketDir(t, url)) &&
		syscall.Flock(int(data.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return !errors.Is(err, fs.ErrNotExist)
}

// await polls, because processes that are not the test's children give it no signal.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
