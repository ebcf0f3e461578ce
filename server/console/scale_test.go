package console_test

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/test/devtest"
	. "github.com/ice-develop/ice/test/icetest"
)

// TestEveryPageOfALargeTenant has 2,000 members, and two apps of 1,274 real tools. With -v it prints each page's times, from a process of its own:
// just after its start, for the twin app; the first view for the other app; the median of later ones; and that of the slowest page in its list.
func TestEveryPageOfALargeTenant(t *testing.T) {
	const app, maxBytes, calls = "apps/acme/lark", 512 << 10, 10_000
	file := filepath.Join(CatalogDir(t), "lark-en.json")
	s, ctx := newScene(t, Prod), t.Context()
	b, bin := s.tab(), t.TempDir()
	devtest.DependOnSources(t)
	require.NoError(t, devtest.Build(devtest.ProjectRoot, bin))
	s.importMembers(2000)
	waiting := s.addLargeApp("lark", file)
	forTwin := strings.NewReplacer("lark", "twin", waiting, s.addLargeApp("twin", file))
	const tool = "calendar.v4.calendarEvent.create"
	asker := s.Login(s.acme.Hire("asker", Viewer), Prod)
	asked := Must(asker.CreateRequest(ctx, &icev1.CreateRequestRequest{App: "acme/lark", Tools: []string{tool}, Reason: "To plan meetings."}))(t).Request
	s.SQL(fmt.Sprintf(`
		INSERT INTO calls SELECT 'acme', 'production', now() - n * interval '8 seconds', n::text, 'id', 'member' || n %% 50, 'key', 'acme/lark', 1, 'tool' || n %% 97, 'live', 5, 1
		FROM generate_series(1, %d) n;
		INSERT INTO call_outcomes (tenant, mode, at, id, outcome, microseconds)
		SELECT tenant, mode, at, id, CASE WHEN id::int %% 20 = 0 THEN 'failed' ELSE 'ok' END, 5 FROM calls`, calls))

	candidate := "candidates/" + waiting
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
			"queue candidates", "candidate " + candidate, "candidate-tools " + candidate + "?tab=tools", "findings " + candidate + "?tab=findings",
			"publish " + candidate + "/publish", "reject " + candidate + "/reject", "published " + app, "suspend " + app + "/suspend", "withdraw " + app + "/versions/1/withdraw",
		}},
	} {
		b.become(visitor.Client)
		for _, page := range visitor.pages {
			name, path, _ := strings.Cut(page, " ")
			t.Run(name, func(t *testing.T) {
				r := pageReader{t, "http://" + s.startProcess(t, bin), visitor.Secret}
				r.view("/console/keys") // as signing in would, this loads the tenant and the templates
				_, started := r.view("/console/" + forTwin.Replace(path))
				page, first := r.view("/console/" + path)
				assert.Less(t, len(page), maxBytes)
				t.Logf("%-16s started %8v, first %8v, median %8v, slowest %8v", name, started, first, r.median("/console/"+path), r.median(r.slowestFrom("/console/"+path)))
			})
			if dir := os.Getenv("ICE_TEST_SCREENSHOTS"); dir != "" {
				b.open(path)
				b.Screenshot(filepath.Join(dir, "large-"+name+".png"))
			}
		}
	}
}

// addLargeApp installs and grants a version, publishes an upgrade, and returns the ID of a further candidate.
// Each changes the URL, every description and nearly every schema.
func (s *scene) addLargeApp(name, file string) (waiting string) {
	sync := func(edition int) string {
		tools := ReadCatalog(s.t, file)
		rewrite := strings.NewReplacer(`"description":"`, fmt.Sprintf(`"description":"%s %d: `, name, edition),
			`"type":"string"`, fmt.Sprintf(`"minLength":%d,"type":"string"`, edition))
		for _, tool := range tools {
			tool.Definition = rewrite.Replace(tool.Definition)
		}
		request := App(name, tools...)
		request.Url = fmt.Sprintf("https://edition%d.example.com/mcp", edition)
		return s.sync(request)
	}
	publish := func(id string) *icev1.Version {
		return Must(s.root.Publish(s.t.Context(), &icev1.PublishRequest{CandidateId: id, AcceptFindings: true}))(s.t).Version
	}
	subjects := []string{"role:editor"}
	for i := range 20 {
		subjects = append(subjects, fmt.Sprintf("group:team-%02d", i), fmt.Sprintf("member:member%04d@example.com", 79+80*i))
	}
	s.acme.Adopt(publish(sync(1)), subjects...)
	Must(s.acme.SetBrowsing(s.t.Context(), &icev1.SetBrowsingRequest{App: "acme/" + name, Allowed: true}))(s.t)
	publish(sync(2))
	return sync(3)
}

// startProcess runs `ice serve` on the scene's database and bucket until the test ends, and returns its HTTP address.
func (s *scene) startProcess(t *testing.T, bin string) string {
	return devtest.Serve(t, filepath.Join(bin, "ice"),
		"--database-url", s.Database.RuntimeURL, "--encryption-key", EncryptionKey, "--public-url", s.URL,
		"--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0", "--drain-delay", "0s",
		"--s3-endpoint", s.Bucket.Endpoint, "--s3-region", s.Bucket.Region, "--s3-bucket", s.Bucket.Bucket,
		"--s3-access-key", s.Bucket.AccessKey, "--s3-secret-key", s.Bucket.SecretKey).HTTP
}

// A pageReader times pages as one member.
type pageReader struct {
	t           *testing.T
	url, secret string
}

func (r pageReader) view(path string) (page string, took time.Duration) {
	start := time.Now()
	code, _, page := send(r.t, r.url+path, "", "Cookie", "ice_session="+r.secret)
	took = time.Since(start).Round(100 * time.Microsecond)
	require.Equal(r.t, http.StatusOK, code, path)
	return page, took
}

func (r pageReader) median(path string) time.Duration {
	times := make([]time.Duration, 5)
	for i := range times {
		_, times[i] = r.view(path)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

var nextLink = regexp.MustCompile(`href="([^"]*)" rel="next"`)

// slowestFrom turns the pages of the last list on a page, far enough to see every tool.
func (r pageReader) slowestFrom(path string) (slowest string) {
	var longest time.Duration
	for range 60 {
		page, took := r.view(path)
		if took >= longest {
			slowest, longest = path, took
		}
		links := nextLink.FindAllStringSubmatch(page, -1)
		if links == nil {
			break
		}
		path = html.UnescapeString(links[len(links)-1][1])
	}
	return slowest
}
