// Package issuer is an OpenID Connect provider on loopback for tests, with the habits that Okta and Entra are reported to have.
package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

// The one client that every issuer knows.
const (
	ClientID     = "ice-at-the-provider"
	ClientSecret = "a~secret+of/the=provider"
)

// An Account is a person at the provider.
type Account struct {
	Subject, Name string
	Unverified    bool
}

type claims = map[string]any

// A Form is one provider's habits.
type Form struct {
	Name string
	// Claim is the one that holds an account's name.
	Claim           string
	path            string
	refusesResource bool
	// tell gives what the ID token and the user info say of an account.
	tell func(Account) (token, info claims)
}

var (
	// Okta tells the address only in the user info.
	Okta = Form{Name: "okta", Claim: "email", path: "/oauth2/default", tell: func(a Account) (claims, claims) {
		return nil, claims{"email": a.Name, "email_verified": !a.Unverified}
	}}
	// OktaWithEmail has the address in the ID token too, but not whether it is verified.
	OktaWithEmail = Form{Name: "okta with email", Claim: "email", path: Okta.path, tell: func(a Account) (claims, claims) {
		_, info := Okta.tell(a)
		return claims{"email": a.Name}, info
	}}
	// Entra never says whether a name is verified.
	Entra = Form{
		Name: "entra", Claim: "preferred_username", path: "/3f2c8a1e-7b4d-4c59-9e60-5d1a2b7c8f03/v2.0", refusesResource: true,
		tell: func(a Account) (claims, claims) { return claims{"preferred_username": a.Name}, nil },
	}
)

// InEachForm runs a test against Okta's form and Entra's, side by side.
func InEachForm(t *testing.T, test func(*testing.T, Form)) {
	for _, form := range []Form{Okta, Entra} {
		t.Run(form.Name, func(t *testing.T) { test(t, form) })
	}
}

// An Issuer is a running provider.
type Issuer struct {
	Form
	URL string

	mu       sync.Mutex
	account  Account
	override claims
	codes    map[string]grant
	tokens   map[string]Account
}

type grant struct {
	Account
	asked url.Values
}

// All issuers share a key, so that a token of another is refused for its issuer and not for its signature.
var signingKey = sync.OnceValue(func() jose.JSONWebKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return jose.JSONWebKey{Key: key, KeyID: "only", Algorithm: string(jose.RS256), Use: "sig"}
})

// Start runs an issuer for the length of a test. It is at localhost, which a browser holds to be another site than 127.0.0.1.
func Start(t testing.TB, form Form) *Issuer {
	i := &Issuer{Form: form, codes: map[string]grant{}, tokens: map[string]Account{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		key := signingKey()
		answer(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	})
	mux.HandleFunc("/authorize", i.authorize)
	mux.HandleFunc("POST /token", i.token)
	mux.HandleFunc("GET /userinfo", i.userInfo)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		if form.refusesResource && r.FormValue("resource") != "" {
			http.Error(w, "the resource parameter is not supported", http.StatusBadRequest)
			return
		}
		http.StripPrefix(form.path, mux).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	i.URL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1) + form.path
	return i
}

// Seat sets who signs in from now on.
func (i *Issuer) Seat(account Account) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.account = account
}

// Override sets claims of the ID tokens to come.
func (i *Issuer) Override(claims map[string]any) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.override = claims
}

func answer(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	answer(w, claims{
		"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
		"userinfo_endpoint": i.URL + "/userinfo", "jwks_uri": i.URL + "/keys", "id_token_signing_alg_values_supported": []string{"RS256"},
	})
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	switch {
	case asked.Get("client_id") != ClientID || asked.Get("response_type") != "code" || !strings.Contains(asked.Get("scope"), "openid"):
		http.Error(w, "this is no OpenID request of a known client", http.StatusBadRequest)
	case r.Method == http.MethodGet:
		_, _ = w.Write([]byte(`<!doctype html><title>Provider</title><form method="post"><button>Sign in</button></form>`))
	default:
		code := rand.Text()
		i.codes[code] = grant{i.account, asked}
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
	}
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != url.QueryEscape(ClientSecret) {
		http.Error(w, "invalid_client", http.StatusUnauthorized)
		return
	}
	g, known := i.codes[r.FormValue("code")]
	delete(i.codes, r.FormValue("code"))
	if !known || g.asked.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		g.asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	id, err := i.idToken(g)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	access := rand.Text()
	i.tokens["Bearer "+access] = g.Account
	answer(w, claims{"token_type": "Bearer", "access_token": access, "id_token": id})
}

func (i *Issuer) idToken(g grant) (string, error) {
	all := claims{"iss": i.URL, "aud": ClientID, "sub": g.Subject, "nonce": g.asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
	told, _ := i.tell(g.Account)
	maps.Copy(all, told)
	maps.Copy(all, i.override)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: signingKey()}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(all).Serialize()
}

func (i *Issuer) userInfo(w http.ResponseWriter, r *http.Request) {
	account, known := i.tokens[r.Header.Get("Authorization")]
	if !known {
		http.Error(w, "invalid_token", http.StatusUnauthorized)
		return
	}
	all := claims{"sub": account.Subject}
	_, told := i.tell(account)
	maps.Copy(all, told)
	answer(w, all)
}
