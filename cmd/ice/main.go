// Command ice runs the ICE server, and holds the verbs of ICE admins, tenant admins and installers.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/cmd/ice/internal/command"
	"github.com/ice-develop/ice/cmd/ice/internal/operate"
	"github.com/ice-develop/ice/internal/cli"
)

func main() { os.Exit(cli.Main(newRoot())) }

func newRoot() *cobra.Command {
	root := command.Root()
	cli.Section(root, "Running a server", cli.Sessionless(operate.Commands()...)...)
	return root
}
