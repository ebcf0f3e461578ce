package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ice-develop/ice/internal/exactjson"
)

const (
	newestWithSessions = "2025-11-25"
	maxSessionID       = 1024
)

var (
	clientInfo = jsontext.Value(`{"name":"ice","version":"1"}`)
	// A stateless endpoint cannot remember the level that a 2025 client asked for.
	logLevel = jsontext.Value(`"info"`)
)

// A link is what a handshake settled.
type link struct {
	revision, session string
	// doubtful marks a fallback from a probe that may have failed by chance.
	doubtful bool
}

// A conversation is one call's requests over a link.
type conversation struct {
	link
	client *Client
	call   *Call
	// opened, if set, gets the session that a response names.
	opened *string
}

func (c *Client) over(l link, call *Call) conversation {
	return conversation{link: l, client: c, call: call}
}

// open prefers the stateless revision. An app that answers its probe in any other way gets the older handshake.
func (v conversation) open(ctx context.Context) (link, error) {
	v.revision = Stateless
	err := v.discover(ctx)
	if refusal, answered := errors.AsType[*Refusal](err); answered && !refusal.final() {
		err = v.discover(ctx)
	}
	refusal, answered := errors.AsType[*Refusal](err)
	if !answered {
		return v.link, err
	}
	older, err := v.client.over(link{}, v.call).initialize(ctx)
	older.doubtful = !refusal.final()
	return older, err
}

func (v conversation) discover(ctx context.Context) error {
	result, err := v.ask(ctx, "server/discover", v.adapt(nil))
	if err != nil {
		return err
	}
	var found struct {
		Versions []string `json:"supportedVersions"`
	}
	if json.Unmarshal(result, &found) != nil || !slices.Contains(found.Versions, Stateless) {
		return &Refusal{Status: http.StatusOK, Code: mcp.CodeUnsupportedProtocolVersion}
	}
	return nil
}

func (v conversation) initialize(ctx context.Context) (link, error) {
	var session string
	v.opened = &session
	result, err := v.ask(ctx, "initialize", exactjson.Object{
		{Name: "protocolVersion", Value: exactjson.Quote(newestWithSessions)},
		{Name: "capabilities", Value: jsontext.Value("{}")}, {Name: "clientInfo", Value: clientInfo},
	})
	if err != nil {
		return link{}, fmt.Errorf("initialize: %w", err)
	}
	hello, _ := exactjson.Split(result)
	v.link, v.opened = link{revision: hello.Text("protocolVersion"), session: session}, nil
	if v.revision >= Stateless || !slices.Contains(mcp.SupportedProtocolVersions(), v.revision) || len(session) > maxSessionID {
		return link{}, fmt.Errorf("initialize: the app's revision %.20q or its session ID is unusable", v.revision)
	}
	if err := v.notify(ctx, "notifications/initialized", nil); err != nil {
		return link{}, fmt.Errorf("initialized: %w", err)
	}
	if capabilities, _ := exactjson.Split(hello.Get("capabilities")); capabilities.Get("logging") != nil && session != "" {
		// Calls work without it.
		_, _ = v.ask(ctx, "logging/setLevel", exactjson.Object{{Name: "level", Value: logLevel}})
	}
	return v.link, nil
}

// stale asks, with a request that changes nothing, whether the app has forgotten the link.
func (v conversation) stale(ctx context.Context) bool {
	if v.revision >= Stateless {
		refusal, answered := errors.AsType[*Refusal](v.discover(ctx))
		return answered && refusal.final()
	}
	_, err := v.ask(ctx, "ping", nil)
	return turnedAway(err)
}
