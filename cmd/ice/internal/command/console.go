package command

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func openConsole() *cobra.Command {
	var noBrowser bool
	cmd := cli.Verb{
		Name:    "console",
		Short:   "Open the console in a browser, signed in as you",
		Long:    "The link works once, for a minute, and its session expires no later than this one. -q prints the link.",
		Example: "ice console\nice console --no-browser",
		Run: func(ctx context.Context, c *cli.Call) error {
			link, err := c.API.CreateLink(ctx, &icev1.CreateLinkRequest{})
			if err != nil {
				return err
			}
			c.Result(link, link.GetUrl())
			c.Sayf("This link signs a browser in as you. It works once, for a minute:")
			c.Sayf("  %s", link.GetUrl())
			if !noBrowser {
				c.Promptf("Opening it in your browser, if there is one here.")
				cli.OpenBrowser(link.GetUrl())
			}
			return nil
		},
	}.Command()
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	return cmd
}
