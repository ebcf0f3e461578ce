package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server"
	"github.com/ice-develop/ice/storage/embedded/pgtest"
	"github.com/ice-develop/ice/test/browser"
	. "github.com/ice-develop/ice/test/icetest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A scene is tenant acme and the ICE admin, in one env.
type scene struct {
	*World
	t          *testing.T
	env        icev1.Env
	acmeKey    string
	root, acme *Client
}

func newScene(t *testing.T, env icev1.Env, adjust ...func(*server.Config)) *scene {
	t.Parallel()
	s := &scene{World: New(t, adjust...), t: t, env: env}
	s.acmeKey = s.Tenant("acme")
	s.root, s.acme = s.ICE(env), s.Login(s.acmeKey, env)
	return s
}

func (s *scene) sync(app *icev1.SyncRequest) string {
	return Must(s.acme.Sync(s.t.Context(), app))(s.t).Candidate.Id
}

// serve runs an app whose tools answer every call, and returns its URL.
func serve(t *testing.T, tools ...string) string {
	app := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for _, name := range tools {
		app.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
		})
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return app }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}

// A tab is a browser on the scene's console, which fails the test when a page does not load.
type tab struct {
	*browser.Browser
	*scene
}

func (s *scene) tab() tab { return tab{browser.New(s.t), s} }

func (b tab) open(path string) {
	b.t.Helper()
	b.loaded(path, b.Open(b.World.URL+"/console/"+path))
}

func (b tab) press(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.loaded(text, b.Press(text))
	}
}

func (b tab) loaded(what string, status int) {
	b.t.Helper()
	if status != http.StatusOK {
		b.t.Fatalf("%s gave status %d: %.600s", what, status, b.Text("main, pre"))
	}
}

// become signs in as the client's member, by a link.
func (b tab) become(c *Client) {
	b.t.Helper()
	b.Open(Must(c.CreateLink(b.t.Context(), &icev1.CreateLinkRequest{}))(b.t).Url)
	b.press("Continue")
}

func (b tab) sees(selector string, texts ...string) {
	b.t.Helper()
	shown := strings.Join(strings.Fields(b.Text(selector)), " ")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Errorf("%s of %s lacks %q: %.900s", selector, b.URL(), text, shown)
		}
	}
}

// inspect checks the page in light, in dark and at phone width. ICE_TEST_SCREENSHOTS names a folder for pictures of each.
func (b tab) inspect(name string) {
	b.t.Helper()
	for _, look := range []struct {
		width  int64
		scheme string
	}{{375, "light"}, {1280, "dark"}, {1280, "light"}} {
		b.Emulate(look.width, look.scheme)
		label := fmt.Sprintf("%s-%d-%s", name, look.width, look.scheme)
		if browser.Eval[bool](b.Browser, "document.documentElement.scrollWidth > innerWidth") {
			b.t.Errorf("%s is wider than the window", label)
		}
		if found, _ := b.Violations(); len(found) > 0 {
			b.t.Errorf("%s: %s", label, strings.Join(found, "\n"))
		}
		if dir := os.Getenv("ICE_TEST_SCREENSHOTS"); dir != "" {
			b.Screenshot(filepath.Join(dir, label+".png"))
		}
	}
}

// send makes one request without a browser, and follows no redirect. Headers are pairs of name and value.
func (s *scene) send(path, form string, headers ...string) (int, http.Header, string) {
	s.t.Helper()
	return send(s.t, s.URL+path, form, headers...)
}

func send(t *testing.T, url, form string, headers ...string) (int, http.Header, string) {
	t.Helper()
	method := http.MethodPost
	if form == "" {
		method = http.MethodGet
	}
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(form)))(t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(Must(io.ReadAll(response.Body))(t))
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
