// Package operate holds the commands that run a server or need its database.
package operate

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ice-develop/ice/internal/cli"
)

// Commands returns dev, serve, migrate, bootstrap and verify.
func Commands() []*cobra.Command {
	return []*cobra.Command{devCommand(), serveCommand(), migrateCommand(), bootstrapCommand(), verifyCommand()}
}

// fromEnvironment lets ICE_SOME_FLAG stand in for each --some-flag that the command has so far,
// and insists on the required ones.
func fromEnvironment(cmd *cobra.Command, required ...string) {
	var flags []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage += " [$" + variable(flag.Name) + "]"
		flags = append(flags, flag)
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, flag := range flags {
			if value := os.Getenv(variable(flag.Name)); value != "" && !flag.Changed {
				if err := flag.Value.Set(value); err != nil {
					return cli.Usagef("%s: %v", variable(flag.Name), err)
				}
			}
		}
		for _, name := range required {
			if cmd.Flag(name).Value.String() == "" {
				return cli.Usagef("give --%s, or set %s", name, variable(name))
			}
		}
		return nil
	}
}

func variable(flag string) string {
	return "ICE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func printf(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), format, args...)
}
