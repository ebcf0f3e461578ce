package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A caller is what ICE's token says about one request.
type caller struct {
	ID     string `json:"sub"`
	Member string `json:"member"`
	Tenant string `json:"tenant"`
	Role   string `json:"role"`
	App    string `json:"app"`
	Mode   string `json:"mode"`
	Tool   string `json:"tool"`
}

const callerKey = "caller"

func callerOf(request *mcp.CallToolRequest) caller {
	return request.Extra.TokenInfo.Extra[callerKey].(caller)
}

// newVerifier accepts only tokens that ICE made for this deployment. The reason for a refusal goes to the log alone.
func newVerifier(d deployment) auth.TokenVerifier {
	issuer := strings.TrimSuffix(d.ice, "/")
	tokens := oidc.NewVerifier(issuer, &freshKeys{url: issuer + "/.well-known/jwks.json"},
		&oidc.Config{ClientID: d.url, SupportedSigningAlgs: []string{oidc.ES256}})
	return func(ctx context.Context, raw string, _ *http.Request) (*auth.TokenInfo, error) {
		info, err := d.verify(ctx, tokens, raw)
		if err != nil {
			slog.Warn("refused a token", "reason", err)
			return nil, auth.ErrInvalidToken
		}
		return info, nil
	}
}

func (d deployment) verify(ctx context.Context, tokens *oidc.IDTokenVerifier, raw string) (*auth.TokenInfo, error) {
	token, err := tokens.Verify(ctx, raw) // signature, issuer, audience and expiry
	if err != nil {
		return nil, err
	}
	var who caller
	if err := token.Claims(&who); err != nil {
		return nil, err
	}
	// Anyone can sync an app that names this URL, so the audience is not enough.
	if who.App != d.app || who.Mode != d.mode {
		return nil, fmt.Errorf("it is for %s in %s, and this is %s in %s", who.App, who.Mode, d.app, d.mode)
	}
	return &auth.TokenInfo{UserID: who.ID, Expiration: token.Expiry, Extra: map[string]any{callerKey: who}}, nil
}

// freshKeys forgets ICE's keys after five minutes. A RemoteKeySet alone fetches only
// when none of its keys fits a token, so an idle app would go on trusting a dropped key.
type freshKeys struct {
	url string

	mu      sync.Mutex
	keys    *oidc.RemoteKeySet
	expires time.Time
}

func (f *freshKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	return f.at(time.Now()).VerifySignature(ctx, token)
}

func (f *freshKeys) at(now time.Time) *oidc.RemoteKeySet {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.After(f.expires) {
		ctx := oidc.ClientContext(context.Background(), &http.Client{Timeout: 10 * time.Second})
		f.keys, f.expires = oidc.NewRemoteKeySet(ctx, f.url), now.Add(5*time.Minute)
	}
	return f.keys
}
