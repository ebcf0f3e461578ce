package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A Profile is what a filter reads of a tool.
type Profile struct {
	Name   string
	Effect icev1.ToolEffect
	// Severity is that of its worst finding.
	Severity icev1.Severity
	// texts are JSON strings. They lie within the definition, so a profile adds little to a catalog in memory.
	texts []string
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
		switch tool := c.Tools[i]; {
		case tool.Definition == "":
			profiles[i] = Profile{Name: tool.Name}
		case len(severities) == len(c.Tools):
			profiles[i] = tool.profile(severities[i])
		default:
			profiles[i] = tool.profile(worst(tool.Findings()))
		}
	})
	c.profiles = profiles
	return profiles, nil
}

func (t Tool) profile(severity icev1.Severity) Profile {
	needed := t.Definition
	if !strings.Contains(needed, `"title":`) {
		// Only a title comes after the schemas, which are most of the text.
		needed = exactjson.UpTo(needed, "description")
	}
	definition, _ := exactjson.Split([]byte(needed))
	profile := Profile{Name: t.Name, Effect: EffectOf(definition), Severity: severity}
	hints, _ := exactjson.Split(definition.Get("annotations"))
	for _, text := range [][]byte{definition.Get("title"), hints.Get("title"), definition.Get("description")} {
		if start := strings.Index(t.Definition, string(text)); start >= 0 && len(text) > 0 {
			profile.texts = append(profile.texts, t.Definition[start:start+len(text)])
		}
	}
	return profile
}

// Effect is unspecified if the definition was purged.
func (t Tool) Effect() icev1.ToolEffect {
	if t.Definition == "" {
		return icev1.ToolEffect_TOOL_EFFECT_UNSPECIFIED
	}
	definition, _ := exactjson.Split([]byte(t.Definition))
	return EffectOf(definition)
}

// Text is the tool's name, titles and description, one to a line.
func (p Profile) Text() string {
	lines := []string{p.Name}
	for _, quoted := range p.texts {
		var text string
		_ = json.Unmarshal([]byte(quoted), &text) // it is a string or null
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}
