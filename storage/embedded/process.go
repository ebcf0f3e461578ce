package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	stopTimeout = 30 * time.Second
	logTail     = 10 // lines
)

// watchdog waits for its input to close, which the kernel does however this process ends, and
// then ends its own process group and removes $1. SIGINT is PostgreSQL's fast shutdown;
// SIGTERM catches a program that inherited SIGINT as ignored and has no handler yet.
const watchdog = `trap '' INT TERM HUP; read -r _; kill -INT 0; kill -TERM 0; [ -z "$1" ] || rm -rf "$1"`

// process is a program that cannot outlive this one. It is in its watchdog's process group,
// where a terminal's Ctrl-C does not reach it.
type process struct {
	cmd      *exec.Cmd
	lifeline io.Closer
	exited   chan struct{}
	err      error // set before exited is closed
}

// startProcess runs cmd with its output in log. The directory scratch, if named, goes when cmd does.
func startProcess(cmd *exec.Cmd, log *os.File, scratch string) (*process, error) {
	// The watchdog starts first, so there is no moment at which a kill would leave an orphan.
	guard := exec.Command("/bin/sh", "-c", watchdog, "ice-postgres-watchdog", scratch)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	dismiss := func() {
		_ = lifeline.Close()
		_ = guard.Wait()
	}

	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.Process.Pid
	if err := cmd.Start(); err != nil {
		dismiss()
		if account := cmd.SysProcAttr.Credential; account != nil {
			return nil, fmt.Errorf("running PostgreSQL as user %d, since it does not run as root: %w", account.Uid, err)
		}
		return nil, err
	}
	p := &process{cmd: cmd, lifeline: lifeline, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w; %s ends with:\n%s", filepath.Base(cmd.Path), err, log.Name(), lastLines(log.Name()))
		}
		dismiss()
	}()
	return p, nil
}

// wait lets the program finish, and stops it if the context ends first.
func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.err
	case <-ctx.Done():
		_ = p.stop()
		return ctx.Err()
	}
}

// stop asks for a clean shutdown and, if that hangs, for an immediate one, which the next start recovers from.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGINT)
	_ = p.lifeline.Close()
	impatient := time.AfterFunc(stopTimeout, func() { _ = p.cmd.Process.Signal(syscall.SIGQUIT) })
	defer impatient.Stop()
	<-p.exited
	return p.err
}

func lastLines(name string) string {
	content, err := os.ReadFile(name)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTail):], "\n")
}
