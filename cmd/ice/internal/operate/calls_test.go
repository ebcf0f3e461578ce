package operate

import (
	"io/fs"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/server"
	"github.com/ice-develop/ice/server/egress"
)

func allowedRanges(t *testing.T, value string) []egress.Range {
	t.Helper()
	var f callFlags
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	f.declare(flags)
	require.NoError(t, flags.Set("allow-ranges", value))
	var config server.Config
	require.NoError(t, f.apply(&config))
	return config.AllowedRanges
}

func TestTheRangesFlagTiesARangeToItsTenant(t *testing.T) {
	require.Equal(t, []egress.Range{
		{Tenant: "acme", Prefix: netip.MustParsePrefix("10.20.0.0/16")},
		{Prefix: netip.MustParsePrefix("10.30.0.0/16")},
	}, allowedRanges(t, "acme=10.20.0.0/16,10.30.0.0/16"))
}

// Readers copy examples, and a range without a tenant is open to all.
func TestTheManualsRangesNameATenant(t *testing.T) {
	docs := os.DirFS("../../../../docs")
	top, err := fs.Glob(docs, "*.md")
	require.NoError(t, err)
	nested, err := fs.Glob(docs, "*/*.md")
	require.NoError(t, err)
	setting, example := regexp.MustCompile(`allow-ranges|ALLOW_RANGES`), regexp.MustCompile(`([a-z][\w-]*=)?[\d.]{7,}/\d+`)
	found := 0
	for _, page := range append(top, nested...) {
		text, err := fs.ReadFile(docs, page)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			for _, after := range setting.Split(line, -1)[1:] {
				for _, value := range example.FindAllString(after, -1) {
					found++
					assert.NotEmpty(t, allowedRanges(t, value)[0].Tenant, "%s opens %s to every tenant", page, value)
				}
			}
		}
	}
	require.NotZero(t, found)
}
