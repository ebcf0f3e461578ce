package stack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	defaultTimeout = 15 * time.Minute
	tailSize       = 8 << 10
)

// A Command is a program that may start others. Only Dir and Args are required.
type Command struct {
	Dir  string
	Args []string
	// Env is added to this process's environment.
	Env   []string
	Stdin io.Reader
	// Stdout, if set, takes standard output, which then is in neither Log nor the error.
	Stdout io.Writer
	// Log takes the output as it comes.
	Log io.Writer
	// Timeout is 15 minutes if zero.
	Timeout time.Duration
}

// Run gives the command a process group, and kills that group however the command ends.
// Its error ends with the tail of the output.
func (c Command) Run(ctx context.Context) error {
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()

	output := &tail{log: c.Log}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, output, output
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	cmd.Env = append(cmd.Environ(), c.Env...)
	// A session is also a group. Without a terminal, a prompt fails at once instead of waiting.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return killGroup(cmd.Process) }, time.Second

	err := cmd.Run()
	if cmd.Process != nil {
		_ = killGroup(cmd.Process)
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return fmt.Errorf("%s: %w%s", strings.Join(c.Args, " "), cmp.Or(context.Cause(ctx), err), output)
}

func killGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// A tail passes output on, and keeps its end.
type tail struct {
	mu   sync.Mutex
	log  io.Writer
	kept []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, text...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	if t.log != nil {
		_, _ = t.log.Write(text)
	}
	return len(text), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := bytes.TrimSpace(t.kept); len(text) > 0 {
		return "\n" + strings.ToValidUTF8(string(text), "")
	}
	return ""
}
