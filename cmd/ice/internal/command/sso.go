package command

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func ssoSet() *cobra.Command {
	request := &icev1.SetSsoRequest{Sso: &icev1.Sso{}}
	cmd := cli.Verb{
		Name:  "set",
		Short: "Let members sign in through an OpenID Connect provider",
		Long: "The client's secret comes on stdin, and is stored encrypted. A first sign-in finds its member by the claim, and is then\n" +
			"pinned to the provider's account. Nobody becomes a member by signing in. `ice sso show` has the redirect URI to register.",
		Example: "ice sso set --issuer https://acme.okta.com --client-id 0oa1b2c3 < secret.txt",
		Run: func(ctx context.Context, c *cli.Call) (err error) {
			if request.ClientSecret, err = c.ReadSecret(ctx, "Client secret"); err != nil {
				return err
			}
			response, err := c.API.SetSso(ctx, request)
			if err == nil {
				c.Result(response, response.GetRedirectUri())
				showSso(c, response.GetSso(), response.GetRedirectUri())
			}
			return err
		},
	}.Command()
	cmd.Flags().StringVar(&request.Sso.Issuer, "issuer", "", "the provider's issuer `URL`")
	cmd.Flags().StringVar(&request.Sso.ClientId, "client-id", "", "the `ID` under which the provider knows ICE")
	cmd.Flags().StringVar(&request.Sso.Claim, "claim", "email", "the `CLAIM` that holds a member's name; for Entra, preferred_username")
	cli.Require(cmd, "issuer", "client-id")
	return cmd
}

func ssoShow() *cobra.Command {
	return cli.Verb{
		Name:    "show",
		Short:   "Show the provider, and the redirect URI to register with it",
		Example: "ice sso show",
		Run: func(ctx context.Context, c *cli.Call) error {
			response, err := c.API.GetSso(ctx, &icev1.GetSsoRequest{})
			if err == nil {
				c.Result(response, response.GetRedirectUri())
				showSso(c, response.GetSso(), response.GetRedirectUri())
			}
			return err
		},
	}.Command()
}

func showSso(c *cli.Call, sso *icev1.Sso, redirect string) {
	if sso == nil {
		c.Sayf("Single sign-on is off. Register a web application with your provider, and then run `ice sso set`.")
	} else {
		c.Sayf("Single sign-on is on.")
	}
	c.Fields("Issuer", sso.GetIssuer(), "Client ID", sso.GetClientId(), "Claim", sso.GetClaim(), "Redirect URI", redirect)
}

func ssoRemove() *cobra.Command {
	return cli.Verb{
		Name:    "remove",
		Short:   "Turn single sign-on off",
		Example: "ice sso remove",
		Run: func(ctx context.Context, c *cli.Call) error {
			response, err := c.API.RemoveSso(ctx, &icev1.RemoveSsoRequest{})
			if err == nil {
				c.Result(response)
				c.Sayf("Single sign-on is off. Sessions and keys that it gave still work: see `ice key list`.")
			}
			return err
		},
	}.Command()
}
