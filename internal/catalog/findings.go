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
