package catalog

import (
	"cmp"
	"slices"

	"github.com/ice-develop/ice/internal/catalog/findings"
	"github.com/ice-develop/ice/internal/exactjson"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// Findings lists what a person should look at in the tool, the high ones first.
func (t Tool) Findings() []*icev1.Finding {
	value, _ := exactjson.Decode([]byte(t.Definition))
	definition, _ := value.(map[string]any)
	return findings.Of(t.Name, t.Definition, definition)
}

// Severities are those of each tool's worst finding, in the order of the tools. The catalog must come from Validate.
func (c *Catalog) Severities() []icev1.Severity {
	byTool := map[string][]*icev1.Finding{}
	for _, finding := range c.Findings {
		byTool[finding.Tool] = append(byTool[finding.Tool], finding)
	}
	severities := make([]icev1.Severity, len(c.Tools))
	for i, tool := range c.Tools {
		severities[i] = worst(byTool[tool.Name])
	}
	return severities
}

func worst(all []*icev1.Finding) (severity icev1.Severity) {
	for _, finding := range all {
		severity = max(severity, finding.Severity)
	}
	return severity
}

// CountFindings counts by severity.
func CountFindings(all []*icev1.Finding) (high, notes int32) {
	for _, finding := range all {
		if finding.GetSeverity() == icev1.Severity_SEVERITY_HIGH {
			high++
		}
	}
	return high, int32(len(all)) - high
}

// Foremost returns the first hundred findings, the high ones first.
func Foremost(all []*icev1.Finding) []*icev1.Finding {
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b *icev1.Finding) int { return cmp.Compare(b.GetSeverity(), a.GetSeverity()) })
	return sorted[:min(len(sorted), 100)]
}
