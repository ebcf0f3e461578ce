package catalog

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A Profile is what a filter reads of a tool.
type Profile struct {
	Name   string
	Effect icev1.ToolEffect
	// Severity is that of its worst finding.
	Severity icev1.Severity
	tool     *Tool
	// texts are found at the first search, as a title comes after the schemas.
	texts func() []string
}

// Profiles are in the order of the tools.
type Profiles []Profile

// Of takes the name of one of the catalog's tools.
func (p Profiles) Of(name string) Profile {
	i, _ := slices.BinarySearchFunc(p, name, func(p Profile, name string) int { return strings.Compare(p.Name, name) })
	return p[i]
}

// Profiles works them out once. Findings are slow, so it looks for none if stored gives the catalog's Severities.
func (c *Catalog) Profiles(stored func() ([]icev1.Severity, error)) (Profiles, error) {
	c.profiling.Lock()
	defer c.profiling.Unlock()
	if c.profiles != nil {
		return c.profiles, nil
	}
	severities, err := stored()
	if err != nil {
		return nil, err
	}
	profiles := make(Profiles, len(c.Tools))
	InParallel(len(c.Tools), func(i int) {
		switch tool := &c.Tools[i]; {
		case tool.Definition == "":
			profiles[i] = profileOf(tool, icev1.Severity_SEVERITY_UNSPECIFIED)
		case len(severities) == len(c.Tools):
			profiles[i] = profileOf(tool, severities[i])
		default:
			profiles[i] = profileOf(tool, worst(tool.Findings()))
		}
	})
	c.profiles = profiles
	return profiles, nil
}

func profileOf(t *Tool, severity icev1.Severity) Profile {
	return Profile{Name: t.Name, Effect: t.Effect(), Severity: severity, tool: t, texts: sync.OnceValue(t.texts)}
}

// texts are JSON strings. They lie within the definition, so a profile adds little to a catalog in memory.
func (t Tool) texts() (texts []string) {
	definition, _ := exactjson.Split([]byte(t.Definition))
	hints, _ := exactjson.Split(definition.Get("annotations"))
	for _, text := range [][]byte{definition.Get("title"), hints.Get("title"), definition.Get("description")} {
		if start := strings.Index(t.Definition, string(text)); start >= 0 && len(text) > 0 {
			texts = append(texts, t.Definition[start:start+len(text)])
		}
	}
	return texts
}

// Effect is unspecified if the definition was purged.
func (t Tool) Effect() icev1.ToolEffect {
	if t.Definition == "" {
		return icev1.ToolEffect_TOOL_EFFECT_UNSPECIFIED
	}
	head, _ := exactjson.Split([]byte(t.Head().Definition))
	return EffectOf(head)
}

// Findings searches the tool only if it has any.
func (p Profile) Findings() []*icev1.Finding {
	if p.Severity == icev1.Severity_SEVERITY_UNSPECIFIED {
		return nil
	}
	return p.tool.Findings()
}

// Text is the tool's name, titles and description, one to a line.
func (p Profile) Text() string {
	lines := []string{p.Name}
	for _, quoted := range p.texts() {
		var text string
		_ = json.Unmarshal([]byte(quoted), &text) // it is a string or null
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}
