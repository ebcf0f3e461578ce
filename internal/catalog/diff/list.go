package diff

import (
	"cmp"
	"slices"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A list gathers one tool's changes.
type list struct {
	changes []*icev1.Change
	size    int
	// wordless leaves out the word diffs of texts, which can be half the work. Size is then the most that they could take.
	wordless bool
	// dropped is the gravest class among the changes that did not fit.
	dropped  icev1.ChangeClass
	overflow int
}

// One tool's changes end at about this size, or at twice that for the grave ones, which keeps a page within gRPC's limit.
const maxToolBytes, bytesPerSpan = 512 << 10, 8

func (l *list) add(pointer string, class icev1.ChangeClass, summary string, words ...*icev1.Span) {
	// A tool has few riskier changes, and granting again relies on seeing each.
	if class != riskier && l.size > maxToolBytes && (class == other || l.size > 2*maxToolBytes) {
		l.overflow++
		l.dropped = max(l.dropped, class)
		return
	}
	l.changes = append(l.changes, &icev1.Change{Pointer: pointer, Class: class, Summary: summary, Words: words})
	l.size += len(pointer) + len(summary)
	for _, span := range words {
		l.size += len(span.Text) + bytesPerSpan
	}
}

func (l *list) finish() []*icev1.Change {
	if l.overflow > 0 {
		l.changes = append(l.changes, &icev1.Change{
			Class: max(l.dropped, unjudged), Summary: names.Count(l.overflow, "more change") + " did not fit: read the whole definition",
		})
	}
	slices.SortStableFunc(l.changes, func(a, b *icev1.Change) int { return cmp.Compare(b.Class, a.Class) })
	return l.changes
}
