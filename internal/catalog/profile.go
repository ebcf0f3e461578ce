package catalog

import (
	"encoding/json"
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

// Profiles are in the order of the tools. Findings are slow, so the first call works them out for all later ones.
func (c *Catalog) Profiles() []Profile {
	c.profileOnce.Do(func() {
		profiles := make([]Profile, len(c.Tools))
		InParallel(len(c.Tools), func(i int) { profiles[i] = c.Tools[i].profile() })
		c.profiles = profiles
	})
	return c.profiles
}

// Profile is that of one of the catalog's tools.
func (c *Catalog) Profile(name string) Profile {
	i, _ := c.search(name)
	return c.Profiles()[i]
}

func (t Tool) profile() Profile {
	if t.Definition == "" {
		return Profile{Name: t.Name}
	}
	definition, _ := exactjson.Split([]byte(t.Definition))
	profile := Profile{Name: t.Name, Effect: EffectOf(definition)}
	for _, finding := range t.Findings() {
		profile.Severity = max(profile.Severity, finding.Severity)
	}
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
