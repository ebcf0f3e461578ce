package project

import (
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// A Hold keeps the commands that trust a project's two files apart from a generation, whose agent can edit them.
// The system ends it with its process.
type Hold struct {
	Checkpoint
	lock *flock.Flock
}

// HoldShared is for a command that trusts the two files. It refuses during a generation, and after one that left them changed.
// Home holds the checkpoints, and is empty if the user has none.
func HoldShared(home, dir string) (*Hold, error) {
	return hold(home, dir, (*flock.Flock).TryRLock, "generate-mcp is running in %s: wait for it to end")
}

// HoldAlone is HoldShared for a generation.
func HoldAlone(home, dir string) (*Hold, error) {
	return hold(home, dir, (*flock.Flock).TryLock, "another waid command is using %s: wait for it to end")
}

func hold(home, dir string, try func(*flock.Flock) (bool, error), busy string) (*Hold, error) {
	h := &Hold{checkpointOf(home, dir), flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	// A directory that is yet to be made, or a file system without locks, still gets the checkpoint.
	if locked, err := try(h.lock); !locked && err == nil {
		return nil, fmt.Errorf(busy, dir)
	}
	if err := h.Settle(); err != nil {
		h.Release()
		return nil, err
	}
	return h, nil
}

// Release leaves a checkpoint that was not settled.
func (h *Hold) Release() { _ = h.lock.Close() }
