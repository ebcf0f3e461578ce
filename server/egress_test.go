package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server"
	"github.com/ice-develop/ice/server/egress"
	. "github.com/ice-develop/ice/test/icetest"
	"github.com/ice-develop/ice/test/icetest/proxy"
)

// The names exist only for the proxy, and only the operator's roots vouch for them.
func TestAppsProvidersClientsAndWebhooksAreReachedThroughTheProxy(t *testing.T) {
	t.Parallel()
	const appURL, issuer, clientID = "https://app.test/mcp?read_only=true&a=%2F", "https://sso.test", "https://client.test/id.json"
	hosts := []string{"app.test", "sso.test", "client.test", "hook.test", "refused.test"}
	tools := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	tools.AddTool(&mcp.Tool{Name: "run", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var claims jwt.Claims
			token, err := jwt.ParseSigned(strings.TrimPrefix(call.Extra.Header.Get("Authorization"), "Bearer "), []jose.SignatureAlgorithm{jose.ES256})
			if err == nil {
				err = token.UnsafeClaimsWithoutVerification(&claims)
			}
			assert.Equal(t, jwt.Audience{appURL}, claims.Audience)
			return &mcp.CallToolResult{}, err
		})
	endpoint := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true})
	var documentRead atomic.Bool
	outside := http.NewServeMux()
	outside.HandleFunc("app.test/mcp", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, appURL, "https://app.test"+r.RequestURI)
		endpoint.ServeHTTP(w, r)
	})
	outside.HandleFunc("sso.test/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"issuer": issuer})
	})
	outside.HandleFunc("client.test/id.json", func(http.ResponseWriter, *http.Request) { documentRead.Store(true) })

	hooked := make(chan string, 10)
	outside.HandleFunc("hook.test/in", func(_ http.ResponseWriter, r *http.Request) { hooked <- r.Header.Get("Webhook-Signature") })

	authority := proxy.NewAuthority(t, hosts...)
	front := httptest.NewServer(&proxy.Proxy{To: authority.Serve(t, outside), Refused: []string{"refused.test:443"}})
	t.Cleanup(front.Close)
	options := egress.Options{Proxy: Must(egress.ParseProxy(front.URL))(t), Roots: authority.Roots}
	for _, host := range hosts {
		require.NoError(t, options.Proxy.TrustHost(host))
	}
	w := New(t, func(c *server.Config) { c.Egress = options })
	key := w.Tenant("acme")

	acme, app := w.Login(key, Prod), App("shop", Tool("run", Viewer, ""))
	app.Url = appURL
	acme.Adopt(acme.Release(w.ICE(Prod), app), "role:viewer")
	answer := w.Agent(acme.AgentKey(""), "acme/prod/shop", "2025-11-25").Call("run", "{}")
	assert.True(t, answer.OK(), answer)

	_, err := acme.SetSso(t.Context(), &icev1.SetSsoRequest{Sso: &icev1.Sso{Issuer: issuer, ClientId: "ice"}, ClientSecret: "secret"})
	assert.NoError(t, err)

	asked := url.Values{
		"client_id": {clientID}, "response_type": {"code"}, "resource": {w.URL + "/mcp/acme/prod"},
		"code_challenge_method": {"S256"}, "code_challenge": {strings.Repeat("a", 43)},
	}
	page := sendHTTP(t, http.MethodGet, w.URL+"/oauth/authorize?"+asked.Encode(), "", "")
	assert.True(t, documentRead.Load(), page)

	for host, problem := range map[string]string{"hook.test": "", "refused.test": "the egress proxy did not connect to the receiver"} {
		added := Must(acme.AddWebhook(t.Context(), &icev1.AddWebhookRequest{Url: "https://" + host + "/in", Events: []string{"tools"}}))(t)
		assert.Equal(t, problem, Must(acme.TestWebhook(t.Context(), &icev1.TestWebhookRequest{Id: added.Webhook.Id}))(t).Problem)
	}
	require.Len(t, hooked, 1)
	assert.NotEmpty(t, <-hooked)
}
