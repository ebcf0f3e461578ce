package command

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func signingKeyRotate() *cobra.Command {
	request := &icev1.RotateSigningKeyRequest{}
	cmd := cli.Verb{
		Name:    "rotate",
		Short:   "Replace the signing key, without a failed call",
		Long:    "The new key is published at once, and signs 15 minutes later. -q prints its ID.",
		Example: "ice signing-key rotate",
		As:      cli.ICEAdmin,
		Run: func(ctx context.Context, c *cli.Call) error {
			response, err := c.API.RotateSigningKey(ctx, request)
			if err == nil {
				c.Result(response, response.GetKeyId())
				c.Sayf("Key %s is published, and signs from %s.", response.GetKeyId(), cli.Time(response.GetActivateTime()))
			}
			return err
		},
	}.Command()
	cmd.Flags().BoolVar(&request.Immediately, "now", false, "after a leak: drop the old key at once, though calls may fail until apps fetch the new one")
	return cmd
}
