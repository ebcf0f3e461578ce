package oauth

import (
	"net/http"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// describeServer answers with RFC 8414 metadata.
func (s *Server) describeServer(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                                         s.PublicURL,
		"authorization_endpoint":                         s.PublicURL + "/oauth/authorize",
		"token_endpoint":                                 s.PublicURL + "/oauth/token",
		"registration_endpoint":                          s.PublicURL + "/oauth/register",
		"response_types_supported":                       []string{"code"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	})
}

var grantTypes = []string{"authorization_code", "refresh_token"}

// describeResource answers with RFC 9728 metadata, whether or not the tenant exists.
func (s *Server) describeResource(w http.ResponseWriter, r *http.Request) {
	url := s.PublicURL + strings.TrimPrefix(r.URL.Path, "/.well-known/oauth-protected-resource")
	if _, err := s.parseResource(url); err != nil {
		http.NotFound(w, r)
		return
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"resource": url, "authorization_servers": []string{s.PublicURL}, "bearer_methods_supported": []string{"header"},
	})
}

// A resource is one of the endpoint's URLs, and all that a token for it reaches.
type resource struct {
	Tenant string
	Env    icev1.Env
	// Alias is empty for all apps.
	Alias string
}

func (s *Server) parseResource(url string) (resource, error) {
	cut := min(len(url), len(s.PublicURL))
	path, ours := strings.CutPrefix(strings.TrimSuffix(url[cut:], "/"), "/mcp/")
	tenant, rest, _ := strings.Cut(path, "/")
	word, alias, perApp := strings.Cut(rest, "/")
	env, err := icev1.Parse[icev1.Env](word)
	if !ours || !strings.EqualFold(url[:cut], s.PublicURL) || err != nil || !names.IsKey(tenant) || perApp && !names.IsKey(alias) {
		return resource{}, refusal.BadRequest.Errorf("the resource must be an MCP URL of this server: %s/mcp/TENANT/ENV, with or without /ALIAS", s.PublicURL)
	}
	return resource{tenant, env, alias}, nil
}
