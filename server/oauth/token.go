package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-oauth2/oauth2/v4"
	oautherrors "github.com/go-oauth2/oauth2/v4/errors"
	"github.com/go-oauth2/oauth2/v4/models"

	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/telemetry"
	"github.com/ice-develop/ice/storage/postgres"
)

// A renewal is a refresh token. The key's row counts its refreshes, so each works once.
type renewal struct {
	resource
	SignIn        identity.SignIn
	Client, KeyID string
	Refreshes     int32
}

// tokens is the part of the library's Manager that the two grant types use.
type tokens struct {
	oauth2.Manager
	*Server
}

type requestKey struct{}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	ctx, request := s.Telemetry.BeginHTTP(r, "oauth/token")
	defer request.End(ctx, "answered")
	_ = s.protocol.HandleTokenRequest(w, r.WithContext(context.WithValue(ctx, requestKey{}, request)))
}

// publicClient takes the ID from the form, or from where a client with a secret would put it.
func publicClient(r *http.Request) (id, secret string, err error) {
	if id = r.FormValue("client_id"); id == "" {
		user, _, _ := r.BasicAuth()
		id, _ = url.QueryUnescape(user)
	}
	if id == "" {
		return "", "", oautherrors.ErrInvalidClient
	}
	return id, "", nil
}

// The library knows neither of these. Clients drop their tokens on invalid_grant, and a suspension is to lose nothing.
var errWrongResource, errSuspended = errors.New("invalid_target"), errors.New("temporarily_unavailable")

func describeOwnError(_ context.Context, err error) *oautherrors.Response {
	switch {
	case errors.Is(err, errWrongResource):
		return &oautherrors.Response{Error: err, StatusCode: http.StatusBadRequest, Description: "The resource is not the one that was approved"}
	case errors.Is(err, errSuspended):
		return &oautherrors.Response{Error: err, StatusCode: http.StatusServiceUnavailable, Description: "The tenant is suspended"}
	}
	return nil
}

// correctStatus gives a bad grant the 400 of RFC 6749, where the library has 401.
func correctStatus(_ context.Context, response *oautherrors.Response) {
	if response.StatusCode == http.StatusUnauthorized && !errors.Is(response.Error, oautherrors.ErrInvalidClient) {
		response.StatusCode = http.StatusBadRequest
	}
}

func (t tokens) GenerateAccessToken(ctx context.Context, _ oauth2.GrantType, asked *oauth2.TokenGenerateRequest) (oauth2.TokenInfo, error) {
	a, err := unseal[approval](t.Server, "code", strings.TrimSpace(asked.Code))
	if err != nil || a.Client != fingerprint(asked.ClientID) || a.Redirect != asked.RedirectURI ||
		!oauth2.CodeChallengeS256.Validate(a.Challenge, asked.CodeVerifier) {
		return nil, oautherrors.ErrInvalidGrant
	}
	if !t.asksFor(asked, a.resource) {
		return nil, errWrongResource
	}
	key := &postgres.Key{ID: a.KeyID, Kind: a.Kind}
	if a.Kind == icev1.KeyKind_KEY_KIND_AGENT {
		key.Alias, key.Label = a.Alias, "OAuth: "+a.Name+" ("+a.destination()+")"
	}
	token, err := a.SignIn.Issue(ctx, t.Replica, key)
	return t.answer(ctx, token, key, renewal{resource: a.resource, SignIn: a.SignIn, Client: a.Client, KeyID: key.ID}, err)
}

func (t tokens) RefreshAccessToken(ctx context.Context, asked *oauth2.TokenGenerateRequest) (oauth2.TokenInfo, error) {
	r, err := unseal[renewal](t.Server, "refresh", asked.Refresh)
	if err != nil || r.Client != fingerprint(asked.ClientID) {
		return nil, oautherrors.ErrInvalidGrant
	}
	if !t.asksFor(asked, r.resource) {
		return nil, errWrongResource
	}
	key := &postgres.Key{ID: r.KeyID, Refreshes: r.Refreshes}
	token, err := r.SignIn.Refresh(ctx, t.Replica, key)
	return t.answer(ctx, token, key, r, err)
}

// asksFor reports whether every resource that the request names is the one that was approved.
func (t tokens) asksFor(asked *oauth2.TokenGenerateRequest, approved resource) bool {
	for _, text := range asked.Request.Form["resource"] {
		if named, err := t.parseResource(text); err != nil || named != approved {
			return false
		}
	}
	return true
}

func (t tokens) answer(ctx context.Context, token string, key *postgres.Key, next renewal, err error) (oauth2.TokenInfo, error) {
	if refusal.TenantSuspended.Is(err) {
		return nil, errSuspended
	}
	if _, refused := errors.AsType[*refusal.Error](err); refused || errors.Is(err, identity.ErrSpent) {
		return nil, oautherrors.ErrInvalidGrant
	}
	if err != nil {
		ctx.Value(requestKey{}).(*telemetry.Request).Fail(ctx, err)
		return nil, oautherrors.ErrTemporarilyUnavailable
	}
	info := &models.Token{Access: token, AccessExpiresIn: key.ExpiresAt.Sub(t.Now())}
	if key.Kind == icev1.KeyKind_KEY_KIND_AGENT {
		next.Refreshes = key.Refreshes
		info.AccessExpiresIn, info.Refresh = key.RefreshBy.Sub(t.Now()), seal(t.Server, "refresh", next, 0)
	}
	return info, nil
}
