package oauth

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-oauth2/oauth2/v4"
	"github.com/go-oauth2/oauth2/v4/server"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/server/sso"
	"github.com/ice-develop/ice/storage/postgres"
)

const (
	flowLife = 10 * time.Minute
	// A code that is shown on a page must last until it is pasted.
	codeLife = 3 * time.Minute
)

// A wish is what a client asked for.
type wish struct {
	resource
	// Kind is an agent key for an MCP client, a session for the command line, and a link for the console.
	Kind                       icev1.KeyKind
	Client, Name, Home         string
	Redirect, State, Challenge string
}

// A flow is a wish that is away at the provider. It waits in a cookie, which ties it to the browser that began it.
type flow struct {
	wish
	Attempt sso.Attempt
}

// An approval is a wish with the member who may grant it. Once they have, it is the code.
type approval struct {
	wish
	SignIn identity.SignIn
	// KeyID is that of the key to come, which can be made only once.
	KeyID string
}

// fingerprint stands for a client's ID, which can be long.
func fingerprint(clientID string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(clientID)))
}

// authorize shows its errors rather than redirect with them: anyone can register a redirect, and ICE would forward to it unasked.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) error {
	asked, err := s.protocol.ValidationAuthorizeRequest(r)
	if err != nil {
		return refusal.BadRequest.Errorf("the client must ask for a code, with a PKCE challenge by S256 (%v)", err)
	}
	if len(r.Form["resource"]) > 1 {
		return refusal.BadRequest.Errorf("the client must name one resource")
	}
	target, err := s.parseResource(r.Form.Get("resource"))
	if err != nil {
		return err
	}
	c, err := s.findClient(r.Context(), asked.ClientID)
	if err != nil {
		return err
	}
	if !c.allows(asked.RedirectURI) {
		return refusal.BadRequest.Errorf("the redirect URI is not one that this client registered")
	}
	kind := icev1.KeyKind_KEY_KIND_AGENT
	if asked.ClientID == icev1.CommandLineClient {
		kind = icev1.KeyKind_KEY_KIND_SESSION
	}
	return s.leave(w, r, wish{target, kind, fingerprint(asked.ClientID), c.Name, c.Home, asked.RedirectURI, asked.State, asked.CodeChallenge})
}

func (s *Server) signInToConsole(w http.ResponseWriter, r *http.Request) error {
	tenant := strings.ToLower(strings.TrimSpace(r.FormValue("tenant")))
	env, err := icev1.Parse[icev1.Env](r.FormValue("env"))
	if err != nil || !names.IsKey(tenant) {
		return refusal.BadRequest.Errorf("name a tenant, and local, staging or prod")
	}
	return s.leave(w, r, wish{resource: resource{Tenant: tenant, Env: env}, Kind: icev1.KeyKind_KEY_KIND_LINK})
}

// leave sends the browser to the tenant's provider.
func (s *Server) leave(w http.ResponseWriter, r *http.Request, wanted wish) error {
	state := rand.Text()
	address, attempt, err := s.Providers.Begin(r.Context(), wanted.Tenant, state)
	if err != nil {
		return err
	}
	if err := s.keep(w, r, state, flow{wanted, attempt}); err != nil {
		return err
	}
	http.Redirect(w, r, address, http.StatusFound)
	return nil
}

func (s *Server) callback(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	state := query.Get("state")
	f, err := s.resume(r, state)
	switch {
	case err != nil:
		return err
	case r.PathValue("tenant") != f.Tenant || query.Has("iss") && query.Get("iss") != f.Attempt.Issuer:
		return refusal.BadRequest.Errorf("the answer is not from the identity provider of %s", f.Tenant)
	case query.Has("error"):
		return refusal.NotPermitted.Errorf("the identity provider refused: %.100q %.300q", query.Get("error"), query.Get("error_description"))
	}
	person, err := s.Providers.Finish(r.Context(), f.Attempt, query.Get("code"))
	if err != nil {
		return err
	}
	a := approval{wish: f.wish, KeyID: secret.NewID()}
	if a.SignIn, err = identity.Recognize(r.Context(), s.Replica, f.Tenant, f.Env, person); err != nil {
		return err
	}
	if a.Kind != icev1.KeyKind_KEY_KIND_LINK {
		return askConsent(w, a, state, seal(s, "consent "+state, a, flowLife))
	}
	s.forget(w, state)
	link, err := a.SignIn.Issue(r.Context(), s.Replica, &postgres.Key{ID: a.KeyID, Kind: a.Kind})
	if err != nil {
		return err
	}
	http.Redirect(w, r, identity.LinkURL("", link), http.StatusFound)
	return nil
}

func (s *Server) consent(w http.ResponseWriter, r *http.Request) error {
	state := r.PostFormValue("state")
	if _, err := s.resume(r, state); err != nil {
		return err
	}
	a, err := unseal[approval](s, "consent "+state, r.PostFormValue("approval"))
	if err != nil {
		return refusal.BadRequest.Errorf("this page is too old: start again from the client")
	}
	s.forget(w, state)
	request, answer := &server.AuthorizeRequest{ResponseType: oauth2.Code, RedirectURI: a.Redirect, State: a.State}, map[string]any{"iss": s.PublicURL}
	a.State = ""
	switch allowed := r.PostFormValue("decision") == "allow"; {
	case a.Redirect == icev1.ShowCodeRedirect && a.Kind == icev1.KeyKind_KEY_KIND_SESSION && allowed:
		return show(w, http.StatusOK, "code", seal(s, "code", a, codeLife))
	case a.Redirect == icev1.ShowCodeRedirect:
		return refusal.NotPermitted.Errorf("nothing was allowed")
	case allowed:
		answer["code"] = seal(s, "code", a, codeLife)
	default:
		answer["error"] = "access_denied"
	}
	address, err := s.protocol.GetRedirectURI(request, answer)
	if err != nil {
		return err
	}
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}
