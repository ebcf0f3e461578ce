package command

import (
	"github.com/ice-develop/ice/cmd/waid/internal/project"
	"github.com/ice-develop/ice/internal/cli"
)

// holdProject comes before any reading of the ledger. A user without a home, as in some CI, has no checkpoints.
func holdProject(dir string) (*project.Hold, error) {
	var homeDir string
	if home, err := cli.OpenHome(); err == nil {
		homeDir = home.Dir()
	}
	return project.HoldShared(homeDir, dir)
}
