package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const startTimeout = time.Minute

// A service is a server in a process of its own. It has a gRPC address, an HTTP URL, or both.
type service struct {
	pid          int
	address, url string
	conn         *grpc.ClientConn
}

// command leaves out the user's settings of ice and waid, which could name a real server or bucket.
func (r *rig) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "ICE_") || strings.HasPrefix(setting, "WAID_")
	})
	cmd.Env = append(cmd.Env, "ICE_HOME="+r.path("home"))
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	stdout, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), cmd.Args[1], err, bytes.TrimSpace(failed.Stderr))
	}
	return strings.TrimSpace(string(stdout)), err
}

// serve starts a server that logs its address as `ice serve` does. It ends when the rig closes.
func (r *rig) serve(ctx context.Context, program string, args ...string) (*service, error) {
	cmd := r.command(ctx, program, args...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	kill := func() { _ = cmd.Process.Kill() }
	defer time.AfterFunc(startTimeout, kill).Stop()
	r.onClose(func() error {
		kill()
		_ = cmd.Wait()
		return nil
	})

	s, lines := &service{pid: cmd.Process.Pid}, bufio.NewScanner(stderr)
	if !s.awaitAddresses(lines) {
		return nil, fmt.Errorf("%s did not start", program)
	}
	go func() {
		for lines.Scan() {
			log.Print(lines.Text())
		}
	}()
	s.conn, err = grpc.NewClient("passthrough:///"+s.address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(), grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(4<<20))
	if err == nil {
		r.onClose(s.conn.Close)
	}
	return s, err
}

func (s *service) awaitAddresses(lines *bufio.Scanner) bool {
	for lines.Scan() {
		var entry struct {
			GRPC string `json:"grpc"`
			HTTP string `json:"http"`
		}
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.GRPC+entry.HTTP != "" {
			s.address, s.url = entry.GRPC, "http://"+entry.HTTP
			return true
		}
		log.Print(lines.Text())
	}
	return false
}

func as(ctx context.Context, secret string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+secret)
}
