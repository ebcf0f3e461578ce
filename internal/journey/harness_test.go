package journey

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	projectRoot  = "../.."
	startTimeout = 2 * time.Minute
)

var binDir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "ice-bin"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binDir+"/", "./cmd/ice", "./cmd/waid")
	build.Dir = projectRoot
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the commands: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// dependOnSources reads the binaries' source directories, so that `go test` drops its cached result when they change.
func dependOnSources(t *testing.T) {
	for _, dir := range []string{"cmd", "examples", "internal", "migrations", "proto", "server", "storage"} {
		check(t, filepath.WalkDir(filepath.Join(projectRoot, dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// environ is this process's environment without its ICE settings.
func environ(more ...string) []string {
	var kept []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "ICE_") && !strings.HasPrefix(variable, "WAID_") {
			kept = append(kept, variable)
		}
	}
	return append(kept, more...)
}

// A devServer is `ice dev`. Its ports are free ones at first, and stay the same over restarts.
type devServer struct {
	data, home string
	grpc, http string
	process    *exec.Cmd
	log        bytes.Buffer
}

func newDevServer(dir string) *devServer {
	return &devServer{data: filepath.Join(dir, "data"), home: filepath.Join(dir, "home"), grpc: "127.0.0.1:0", http: "127.0.0.1:0"}
}

func (s *devServer) start() error {
	s.process = exec.Command(filepath.Join(binDir, "ice"), "dev", "--data", s.data, "--grpc-listen", s.grpc, "--http-listen", s.http)
	s.process.Env, s.process.Stderr, s.process.WaitDelay = environ("ICE_HOME="+s.home), &s.log, time.Second
	stdout, err := s.process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.process.Start(); err != nil {
		return err
	}
	process := s.process.Process
	defer time.AfterFunc(startTimeout, func() { _ = process.Kill() }).Stop()
	if err := s.awaitReady(stdout); err != nil {
		_ = s.stop(syscall.SIGKILL)
		return fmt.Errorf("ice dev did not start: %w\n%s", err, &s.log)
	}
	return nil
}

func (s *devServer) awaitReady(stdout io.Reader) error {
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		switch words := strings.Fields(lines.Text()); {
		case len(words) < 2:
		case words[0] == "gRPC":
			s.grpc = words[1]
		case words[0] == "HTTP":
			s.http = strings.TrimPrefix(words[1], "http://")
			response, err := http.Get("http://" + s.http + "/readyz")
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("/readyz answered %s", response.Status)
			}
			return nil
		}
	}
	return errors.New("it printed no addresses")
}

func (s *devServer) stop(signal os.Signal) error {
	if s.process == nil {
		return nil
	}
	defer func() { s.process = nil }()
	return errors.Join(s.process.Process.Signal(signal), s.process.Wait())
}

// startDev runs a server for the length of a test.
func startDev(t *testing.T) *devServer {
	t.Helper()
	dependOnSources(t)
	s := newDevServer(t.TempDir())
	check(t, s.start())
	t.Cleanup(func() { check(t, s.stop(syscall.SIGTERM)) })
	return s
}

// run runs ice or waid with the server's ICE_HOME, and returns its trimmed stdout.
func (s *devServer) run(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(binDir, program), args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = environ("ICE_HOME="+s.home), strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}
