// Command waid is the developer's side of ICE: it syncs a project's curated tools as a candidate.
package main

import (
	"os"

	"github.com/ice-develop/ice/cmd/waid/internal/command"
	"github.com/ice-develop/ice/internal/cli"
)

func main() {
	os.Exit(cli.Main(command.Root()))
}
