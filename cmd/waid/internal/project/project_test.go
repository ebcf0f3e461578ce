package project

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/testing/protocmp"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const (
	app       = icev1.AppKind_APP_KIND_APP
	service   = icev1.AppKind_APP_KIND_SERVICE
	resources = "src/main/resources/"
	absent    = "<absent>"

	getTool = "{\"name\": \"get\", \"description\": \"Café 😀\",\n \"inputSchema\": {\"maximum\": 9223372036854775807}}"
	putTool = `{"inputSchema": {"name": "inner"}, "name": "put"}`
)

type files = map[string]string

func list(items ...string) string { return "{\"tools\": [\n" + strings.Join(items, ",\n") + "\n]}\n" }

var shop = files{
	InventoryFile: list(getTool, putTool, `{"name": "reset"}`, `{"name": "unlisted"}`),
	LedgerFile: list(`{"name": "get", "state": "exposed", "role": "viewer"}`,
		`{"name": "put", "state": "exposed"}`, `{"name": "reset", "state": "denied"}`),
	"package.json":                       `{"name": "shop"}`,
	".env":                               "WAID_WEB_URL=https://shop.example.com\n",
	resources + "application.properties": "spring.application.name=billing\n" + baseURLProperty + "=https://shop.example.com\n",
}

// write makes the shop with some files changed. A key such as "$NAME" is a variable of the environment.
func write(t *testing.T, kind icev1.AppKind, changes files) Options {
	t.Helper()
	dir, all := t.TempDir(), maps.Clone(shop)
	maps.Copy(all, changes)
	for name, text := range all {
		if text != absent && name[0] != '$' {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
	return Options{Dir: dir, Kind: kind, Env: icev1.Env_ENV_PROD, Getenv: func(name string) string { return all["$"+name] }}
}

func load(t *testing.T, o Options) *Submission {
	t.Helper()
	submission, err := Load(o)
	require.NoError(t, err)
	return submission
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func refused(t *testing.T, o Options, wants ...string) {
	t.Helper()
	_, err := Load(o)
	if err == nil {
		t.Fatalf("no error, want %q", wants)
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q:\n%v", want, err)
		}
	}
	if strings.Contains(err.Error(), "SECRET") {
		t.Errorf("the error shows a secret:\n%v", err)
	}
}

func TestRequestHoldsOnlyExposedTools(t *testing.T) {
	o := write(t, app, nil)
	o.Release = "2026.1"
	got := load(t, o)
	got.Request.GitCommit = "" // the temporary directory may lie in a repository
	same(t, got, &Submission{Withheld: 2, Unreviewed: []string{"get", "put"}, URLSource: "WAID_WEB_URL in .env", Request: &icev1.SyncRequest{
		Name: "shop", Kind: app, Url: "https://shop.example.com/mcp", Release: "2026.1",
		Tools: []*icev1.CuratedTool{
			{Definition: `{"name":"get","description":"Café 😀","inputSchema":{"maximum":9223372036854775807}}`, State: icev1.ToolState_TOOL_STATE_EXPOSED, Role: icev1.Role_ROLE_VIEWER},
			{Definition: `{"inputSchema":{"name":"inner"},"name":"put"}`, State: icev1.ToolState_TOOL_STATE_EXPOSED, Role: icev1.Role_ROLE_EDITOR},
		},
	}})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"CR":              strings.NewReplacer("\n", "\r").Replace,
		"UTF-8 BOM":       func(s string) string { return "\ufeff" + s },
		"UTF-16 LE":       utf16(unicode.LittleEndian),
		"UTF-16 BE":       utf16(unicode.BigEndian),
		"no last newline": strings.TrimSpace,
		"trailing spaces": strings.NewReplacer("com\n", "com \t\n", "billing\n", "billing  \n", "},\n", "} ,  \n").Replace,
		"capitals":        strings.NewReplacer("exposed", "Exposed", "denied", "DENIED", "viewer", " Viewer ").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			saved := files{}
			for file, text := range shop {
				saved[file] = save(text)
			}
			for _, kind := range []icev1.AppKind{app, service} {
				same(t, load(t, write(t, kind, saved)), load(t, write(t, kind, nil)))
			}
		})
	}
}

func TestAppName(t *testing.T) {
	for written, want := range map[string]string{"@scope/My_App": "my-app", "shop.web": "shop-web", "Order Desk_": "order-desk"} {
		same(t, load(t, write(t, app, files{"package.json": `{"name": "` + written + `"}`})).Request.GetName(), want)
	}
	for _, written := range []string{"", "商店", "café", "___", "@project.artifactId@", strings.Repeat("a", 64)} {
		refused(t, write(t, app, files{"package.json": `{"name": "` + written + `"}`}), "package.json", "--app")
	}
	noSpring := resources + "application.properties"
	same(t, load(t, write(t, service, nil)).Request.GetName(), "billing")
	same(t, load(t, write(t, app, files{"package.json": "{}"})).Request.GetName(), "billing")
	same(t, load(t, write(t, service, files{noSpring: baseURLProperty + "=https://x"})).Request.GetName(), "shop")
	refused(t, write(t, service, files{noSpring: "spring.application.name="}), "spring.application.name", "--app")
	refused(t, write(t, app, files{"package.json": absent, noSpring: absent}), "no name", "--app")

	o := write(t, app, files{"package.json": "{,"})
	refused(t, o, "package.json:1:2: invalid JSON")
	o.Name = "given"
	same(t, load(t, o).Request.GetName(), "given")
	o.Name = "Not_A_Key"
	refused(t, o, "Not_A_Key")
}

func TestUnreadableProject(t *testing.T) {
	refused(t, Options{Dir: filepath.Join(t.TempDir(), "nowhere")}, "not a directory", "--in")
	for _, file := range []string{InventoryFile, LedgerFile} {
		refused(t, write(t, app, files{file: absent}), filepath.Base(file)+" is missing")
		refused(t, write(t, app, files{file: "{\x00}\x00"}), filepath.Base(file), "save it as UTF-8")
	}
	for file, limit := range map[string]int64{InventoryFile: maxListFile, LedgerFile: maxListFile, ".env": maxSettingsFile} {
		o := write(t, app, nil)
		require.NoError(t, os.Truncate(filepath.Join(o.Dir, file), limit+1))
		refused(t, o, filepath.Base(file), "past the limit")
	}
}

func TestGitCommit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	o := write(t, app, nil)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(o.Dir))
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", o.Dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(out))
	}
	same(t, load(t, o).Request.GetGitCommit(), "")
	git("init")
	same(t, load(t, o).Request.GetGitCommit(), "")
	git("add", ".")
	git("commit", "-m", "first")
	head := git("rev-parse", "HEAD")
	same(t, load(t, o).Request.GetGitCommit(), head)
	require.NoError(t, os.WriteFile(filepath.Join(o.Dir, "new.txt"), nil, 0o644))
	same(t, load(t, o).Request.GetGitCommit(), head+"-dirty")
	t.Setenv("PATH", "")
	same(t, load(t, o).Request.GetGitCommit(), "")
}
