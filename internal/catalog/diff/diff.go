// Package diff says how two catalogs differ, and how much each difference matters.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ice-develop/ice/internal/catalog"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const (
	other    = icev1.ChangeClass_CHANGE_CLASS_OTHER
	unjudged = icev1.ChangeClass_CHANGE_CLASS_UNJUDGED
	riskier  = icev1.ChangeClass_CHANGE_CLASS_RISKIER
	breaking = icev1.ChangeClass_CHANGE_CLASS_BREAKING
)

// An Index has each tool's consent digest.
type Index map[string]catalog.Consent

// A Side is a catalog at a target. The zero value has no tools.
type Side struct {
	Catalog *catalog.Catalog
	Target  catalog.Target
}

// Index computes what the server has stored.
func (s Side) Index() Index {
	index := Index{}
	for i, consent := range s.Catalog.Consents(s.Target) {
		index[s.Catalog.Tools[i].Name] = consent
	}
	return index
}

func (s Side) find(name string) *catalog.Tool {
	if s.Catalog == nil {
		return nil
	}
	return s.Catalog.Find(name)
}

// Compare counts the tools, and lists in order those that differ. A tool is unchanged exactly if its grants still hold.
func Compare(before, after Index) (counts *icev1.ToolCounts, differing []string) {
	counts = &icev1.ToolCounts{}
	for name, consent := range after {
		switch old, existed := before[name]; {
		case !existed:
			counts.Added++
		case old != consent:
			counts.Changed++
		default:
			counts.Unchanged++
			continue
		}
		differing = append(differing, name)
	}
	for name := range before {
		if _, kept := after[name]; !kept {
			counts.Removed++
			differing = append(differing, name)
		}
	}
	slices.Sort(differing)
	return counts, differing
}

// Tools describes the named tools, which must differ. Each one's changes come the gravest first. It leaves the findings to the caller.
func Tools(before, after Side, names []string) []*icev1.ToolDiff {
	diffs := make([]*icev1.ToolDiff, len(names))
	catalog.InParallel(len(names), func(i int) {
		l := newList()
		defer l.release()
		kind, changes := l.compareTool(before, after, names[i])
		tool := cmp.Or(after.find(names[i]), before.find(names[i]))
		diffs[i] = &icev1.ToolDiff{Name: names[i], Kind: kind, Changes: inWords(changes), Effect: tool.Effect()}
	})
	return diffs
}

// A Summary is how one tool differs, without the words.
type Summary struct {
	Kind icev1.DiffKind
	// Classes are those of its changes, each once.
	Classes []icev1.ChangeClass
}

// Summaries is Tools in short.
func Summaries(before, after Side, names []string) []Summary {
	summaries := make([]Summary, len(names))
	catalog.InParallel(len(names), func(i int) {
		l := newList()
		defer l.release()
		kind, changes := l.compareTool(before, after, names[i])
		summaries[i].Kind = kind
		for _, change := range changes {
			if !slices.Contains(summaries[i].Classes, change.class) {
				summaries[i].Classes = append(summaries[i].Classes, change.class)
			}
		}
		slices.SortFunc(summaries[i].Classes, func(a, b icev1.ChangeClass) int { return cmp.Compare(b, a) })
	})
	return summaries
}

func (l *list) compareTool(before, after Side, name string) (icev1.DiffKind, []change) {
	old, tool := before.find(name), after.find(name)
	switch {
	case old == nil:
		l.whole(other, "new", tool)
		return icev1.DiffKind_DIFF_KIND_ADDED, l.finish()
	case tool == nil:
		l.add(nil, breaking, "the tool is gone")
		return icev1.DiffKind_DIFF_KIND_REMOVED, l.finish()
	}
	l.target(before.Target, after.Target)
	l.floor(old.Role, tool.Role)
	if old.Definition == "" {
		l.whole(unjudged, "cannot be compared", tool)
	} else {
		l.heads(old, tool)
		l.bodies(old, tool)
	}
	return icev1.DiffKind_DIFF_KIND_CHANGED, l.finish()
}

// Risks lists, for each of the named tools, only the riskier changes that Tools would. No schema can make
// one, so it compares none, and is many times faster. Both sides must have the tools.
func Risks(before, after Side, names []string) [][]*icev1.Change {
	risks := make([][]*icev1.Change, len(names))
	catalog.InParallel(len(names), func(i int) {
		l, old, tool := newList(), before.find(names[i]), after.find(names[i])
		defer l.release()
		l.target(before.Target, after.Target)
		l.floor(old.Role, tool.Role)
		l.heads(old, tool)
		risks[i] = inWords(slices.DeleteFunc(l.changes, func(c change) bool { return c.class != riskier }))
	})
	return risks
}

// MayBreak reports whether a change is breaking, or could be.
func MayBreak(change *icev1.Change) bool {
	return change.GetClass() == breaking || change.GetClass() == unjudged
}

// whole shows everything of a tool that a model would read.
func (l *list) whole(class icev1.ChangeClass, why string, tool *catalog.Tool) {
	essence := tool.Essence()
	l.addEdit(nil, class, why+"; for "+icev1.Word(tool.Role)+" and above; "+catalog.ConductOf(essence).String(), edit{after: essence.Text("description")})
	for _, m := range essence {
		if m.Name != "name" && m.Name != "description" {
			l.addEdit(pathOf(m.Name), other, "added", edit{after: string(m.Value)})
		}
	}
}

func (l *list) target(before, after catalog.Target) {
	if before.URL != after.URL {
		l.add(nil, riskier, "new URL: "+before.URL+" → "+after.URL)
	}
	if before.OpenAPI != after.OpenAPI {
		l.add(nil, riskier, "the app is now called "+map[bool]string{true: "as an HTTP API", false: "over MCP"}[after.OpenAPI])
	}
	if before.Auth != after.Auth {
		l.add(nil, riskier, fmt.Sprintf("new way of authenticating: %s → %s; calls carry %s", before.Auth, after.Auth, after.Auth.Phrase()))
	}
}

func (l *list) floor(before, after icev1.Role) {
	move := icev1.Word(before) + " → " + icev1.Word(after)
	if after < before {
		l.add(nil, riskier, "lower role floor: "+move)
	} else if after > before {
		l.add(nil, other, "higher role floor: "+move)
	}
}
