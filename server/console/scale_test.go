package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	. "github.com/ice-develop/ice/test/icetest"
)

// TestEveryPageOfALargeTenant has 1,274 real tools, which an upgrade all changes, a candidate that rewords them all, and 2,000 members.
// With -v it prints each page's time.
func TestEveryPageOfALargeTenant(t *testing.T) {
	const app, maxBytes, calls = "apps/acme/lark", 512 << 10, 10_000
	tools := ReadCatalog(t, filepath.Join(CatalogDir(t), "lark-en.json"))
	s, ctx := newScene(t, Prod), t.Context()
	s.importMembers(2000)
	candidates := map[string]string{}
	for _, host := range []string{"first", "second", "third"} {
		request := App("lark", tools...)
		request.Url = "https://" + host + ".example.com/mcp"
		candidates[host] = s.sync(request)
	}
	for _, tool := range tools {
		tool.Definition = strings.ReplaceAll(tool.Definition, `"description":"`, `"description":"Reworded: `)
	}
	candidates["reworded"] = s.sync(App("lark", tools...))
	publish := func(host string) *icev1.Version {
		return Must(s.root.Publish(ctx, &icev1.PublishRequest{CandidateId: candidates[host], AcceptFindings: true}))(t).Version
	}
	subjects := []string{"role:editor"}
	for i := range 20 {
		subjects = append(subjects, fmt.Sprintf("group:team-%02d", i), fmt.Sprintf("member:member%04d@example.com", 79+80*i))
	}
	s.acme.Adopt(publish("first"), subjects...)
	publish("second")
	const tool = "calendar.v4.calendarEvent.create"
	asker := s.Login(s.acme.Hire("asker", Viewer), Prod)
	Must(s.acme.SetBrowsing(ctx, &icev1.SetBrowsingRequest{App: "acme/lark", Allowed: true}))(t)
	asked := Must(asker.CreateRequest(ctx, &icev1.CreateRequestRequest{App: "acme/lark", Tools: []string{tool}, Reason: "To plan meetings."}))(t).Request
	s.SQL(fmt.Sprintf(`
		INSERT INTO calls SELECT 'acme', 'production', now() - n * interval '8 seconds', n::text, 'id', 'member' || n %% 50, 'key', 'acme/lark', 1, 'tool' || n %% 97, 'live', 5, 1
		FROM generate_series(1, %d) n;
		INSERT INTO call_outcomes (tenant, mode, at, id, outcome, microseconds)
		SELECT tenant, mode, at, id, CASE WHEN id::int %% 20 = 0 THEN 'failed' ELSE 'ok' END, 5 FROM calls`, calls))

	candidate, b := "candidates/"+candidates["third"], s.tab()
	for _, visitor := range []struct {
		*Client
		pages []string
	}{
		{s.acme, []string{
			"apps apps", "versions " + app, "version " + app + "/versions/1", "diff " + app + "/versions/2", "upgrade " + app + "/versions/2/install?alias=suite",
			"grant-again " + app + "/versions/2/grant-again", "uninstall " + app + "/uninstall", "impact " + app + "/impact?tool=" + tool,
			"access " + app + "/access", "search " + app + "/access?q=recurring", "revoke " + app + "/access/revoke?scope=all&subject=group:team-01", "grant " + app + "/access/grant?scope=all&version=1&ttl=24h&subject=role:editor",
			"credentials " + app + "/credentials", "probe " + app + "/probe", "tools tools", "connect connect", "connections connections",
			"check check?member=asker&tool=lark__calendar_v4_calendarEvent_create", "requests requests", "request requests/" + asked.Id, "browsing requests/apps",
			"review review", "review-tool review?tool=" + tool, "review-member review?member=member0079@example.com", "unused review/unused",
			"members members", "member member?name=member0079@example.com", "groups groups", "group group?name=team-01", "keys keys", "sessions sessions",
			"webhooks webhooks", "audit audit", "audit-tool audit?tool=" + tool, "event audit/8", "calls calls", "calls-member calls?member=member7",
		}},
		{asker, []string{"no-tools tools", "browse requests/" + app, "ask requests/new?app=acme/lark"}},
		{s.root, []string{
			"queue candidates", "reworded candidates/" + candidates["reworded"], "candidate " + candidate, "candidate-tools " + candidate + "?tab=tools", "findings " + candidate + "?tab=findings",
			"publish " + candidate + "/publish", "reject " + candidate + "/reject", "published " + app, "suspend " + app + "/suspend", "withdraw " + app + "/versions/1/withdraw",
		}},
	} {
		b.become(visitor.Client)
		for _, page := range visitor.pages {
			name, path, _ := strings.Cut(page, " ")
			times := make([]time.Duration, 5)
			for i := range times {
				start := time.Now()
				code, _, html := s.send("/console/"+path, "", "Cookie", "ice_session="+visitor.Secret)
				times[i] = time.Since(start).Round(100 * time.Microsecond)
				require.Equal(t, http.StatusOK, code, name)
				assert.Less(t, len(html), maxBytes, name)
			}
			t.Logf("%-16s first %8v, median %8v", name, times[0], slices.Sorted(slices.Values(times))[len(times)/2])
			if dir := os.Getenv("ICE_TEST_SCREENSHOTS"); dir != "" {
				b.open(path)
				b.Screenshot(filepath.Join(dir, "large-"+name+".png"))
			}
		}
	}
}
