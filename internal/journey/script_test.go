package journey

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/*.txtar. Each has the project testdata/shop in ./shop, and these commands:
//
//	dev start|stop|kill  controls its own `ice dev`, and sets $SERVER
//	exits N COMMAND…     is exec for a command that must exit with N
//	keep NAME            sets $NAME to the last command's stdout
func TestScripts(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUpScript,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"dev": dev, "exits": exits, "keep": keep},
	})
}

type serverKey struct{}

func setUpScript(env *testscript.Env) error {
	server := newDevServer(env.WorkDir)
	env.Values[serverKey{}] = server
	env.Defer(func() { _ = server.stop(syscall.SIGTERM) })
	env.Setenv("ICE_HOME", server.home)
	env.Setenv("PATH", binDir+string(filepath.ListSeparator)+env.Getenv("PATH"))
	return os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS("testdata/shop"))
}

func dev(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(serverKey{}).(*devServer)
	switch strings.Join(args, " ") {
	case "start":
		ts.Check(server.start())
		ts.Setenv("SERVER", server.grpc)
	case "stop":
		ts.Check(server.stop(syscall.SIGTERM))
	case "kill":
		_ = server.stop(syscall.SIGKILL)
	default:
		ts.Fatalf("usage: dev start|stop|kill")
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

func keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func TestDemo(t *testing.T) {
	t.Parallel()
	dependOnSources(t)
	scratch := t.TempDir()
	demo := exec.CommandContext(t.Context(), filepath.Join(projectRoot, "examples/helpdesk/demo.sh"))
	demo.Env = environ("BIN="+binDir, "TMPDIR="+scratch)
	output, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	rest := string(output)
	for _, gate := range []string{"NOT_PUBLISHED", "NOT_INSTALLED", "NOT_GRANTED", "LIVE", "UNKNOWN_TOOL"} {
		var found bool
		if _, rest, found = strings.Cut(rest, fmt.Sprintf("\n%s: ", gate)); !found {
			t.Fatalf("the demo does not show %s in its turn:\n%s", gate, output)
		}
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
