package command

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func withdraw() *cobra.Command {
	request := &icev1.WithdrawRequest{}
	cmd := cli.Verb{
		Name:    "withdraw",
		Short:   "End a version in every tenant",
		Long:    "Its tools stop at once. This is final: publishing the same candidate again makes a new version.",
		Example: "ice withdraw demo/helpdesk@2 --dry-run\nice withdraw demo/helpdesk@2 --reason 'Leaks ticket bodies'",
		Args:    []cli.Arg{versionArg(&request.App, &request.Version, publishedVersions)},
		As:      cli.ICEAdmin,
		Run: func(ctx context.Context, c *cli.Call) error {
			response, err := c.API.Withdraw(ctx, request)
			if err != nil {
				return err
			}
			if request.GetDryRun() {
				return rehearseWithdrawal(ctx, c, response)
			}
			c.Result(response)
			c.Sayf("Withdrew %s. None of its tools is live in any tenant.", versionName(response.GetVersion()))
			c.Fields("Installed in", tenantsOf(response.GetInstallers()))
			c.HandOver("Installers who have it choose another version from", "ice", "app", "versions", request.GetApp())
			return nil
		},
	}.Command()
	cmd.Flags().StringVar(&request.Reason, "reason", "", "`TEXT` that tells the audience why")
	dryRunFlag(cmd, &request.DryRun)
	cmd.MarkFlagsOneRequired("reason", "dry-run")
	return cmd
}

func rehearseWithdrawal(ctx context.Context, c *cli.Call, response *icev1.WithdrawResponse) (err error) {
	version, changes := response.GetVersion(), &icev1.DiffResponse{}
	if response.GetFallback() == 0 {
		c.Sayf("There is no other version to move to.")
	} else if changes, err = showDiff(ctx, c, versionName(version), names.Version(version.GetManifest().GetApp(), response.GetFallback())); err != nil {
		return err
	}
	c.Sayf("Withdrawing %s would stop its %s in %s.", versionName(version), names.Count(version.GetToolCount(), "tool"), tenantsOf(response.GetInstallers()))
	showRehearsal(c, response, changes, response.GetInstallers().GetTenants()...)
	return nil
}

func tenantsOf(installers *icev1.Installers) string {
	if installers.GetTenantCount() == 0 {
		return "no tenant"
	}
	return names.Count(installers.GetTenantCount(), "tenant") + " (" + names.SomeOf(installers.GetTenants(), int(installers.GetTenantCount())) + ")"
}
