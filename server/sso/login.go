package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/maypok86/otter/v2"
	"golang.org/x/oauth2"

	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

// An Attempt is a sign-in that is away at the provider. The browser carries it, sealed, so any replica can finish it.
type Attempt struct{ Tenant, Issuer, Nonce, Verifier string }

func (p *Providers) discover(ctx context.Context, issuer string) (*oidc.Provider, error) {
	return p.discovered.Get(ctx, issuer, otter.LoaderFunc[string, *oidc.Provider](func(ctx context.Context, _ string) (*oidc.Provider, error) {
		return oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.client), issuer)
	}))
}

// A relyingParty is ICE as one tenant's provider knows it.
type relyingParty struct {
	*postgres.Provider
	remote *oidc.Provider
	oauth2.Config
}

func (p *Providers) party(ctx context.Context, tenant string) (*relyingParty, error) {
	row, err := p.db.As(tenant).Provider(ctx)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, refusal.NotFound.Errorf("tenant %s has no single sign-on: use a key, which `ice connect` or an admin can make", tenant)
	}
	secret, err := p.sealer.Open(row.Secret, purpose(tenant))
	if err != nil {
		return nil, err
	}
	remote, err := p.discover(ctx, row.Issuer)
	if err != nil {
		return nil, refusal.Unavailable.Errorf("the identity provider of %s does not answer: try again", tenant).Because(err)
	}
	return &relyingParty{row, remote, oauth2.Config{
		ClientID: row.ClientID, ClientSecret: string(secret), Endpoint: remote.Endpoint(), RedirectURL: p.redirectURI(tenant),
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}}, nil
}

// Begin returns the provider's page for the browser. It sends no resource parameter, on which Entra trips.
func (p *Providers) Begin(ctx context.Context, tenant, state string) (url string, attempt Attempt, err error) {
	party, err := p.party(ctx, tenant)
	if err != nil {
		return "", attempt, err
	}
	attempt = Attempt{Tenant: tenant, Issuer: party.Issuer, Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return party.AuthCodeURL(state, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), attempt, nil
}

// Finish redeems the provider's code, and returns whom the provider vouches for.
func (p *Providers) Finish(ctx context.Context, attempt Attempt, code string) (identity.Person, error) {
	party, err := p.party(ctx, attempt.Tenant)
	if err != nil {
		return identity.Person{}, err
	}
	subject, claims, err := party.claims(oidc.ClientContext(ctx, p.client), attempt, code)
	if err != nil {
		return identity.Person{}, refusal.BadCredential.Errorf("the identity provider's answer was not accepted: try again, or ask the operator").Because(err)
	}
	person := identity.Person{Issuer: party.Issuer, Subject: subject}
	// Entra leaves email_verified out, so only an express "no" counts.
	if party.Claim != "email" || fmt.Sprint(claims["email_verified"]) != "false" {
		person.Name, _ = claims[party.Claim].(string)
	}
	return person, nil
}

func (r *relyingParty) claims(ctx context.Context, attempt Attempt, code string) (subject string, claims map[string]any, err error) {
	if attempt.Issuer != r.Issuer {
		return "", nil, errors.New("the provider was replaced meanwhile")
	}
	token, err := r.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return "", nil, err
	}
	text, _ := token.Extra("id_token").(string)
	id, err := r.remote.Verifier(&oidc.Config{ClientID: r.Provider.ClientID}).Verify(ctx, text)
	if err != nil {
		return "", nil, err
	}
	if id.Nonce != attempt.Nonce || id.Subject == "" {
		return "", nil, errors.New("the ID token has another nonce, or no subject")
	}
	if err := id.Claims(&claims); err != nil || !r.lacks(claims) {
		return id.Subject, claims, err
	}
	info, err := r.remote.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return "", nil, err
	}
	if info.Subject != id.Subject {
		return "", nil, errors.New("the user info is of another subject")
	}
	return id.Subject, claims, info.Claims(&claims)
}

// lacks reports whether the provider has more to tell. Okta's ID token can hold an address, and not that it is unverified.
func (r *relyingParty) lacks(claims map[string]any) bool {
	return r.remote.UserInfoEndpoint() != "" && (claims[r.Claim] == nil || r.Claim == "email" && claims["email_verified"] == nil)
}
