package diff

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A list gathers one tool's changes.
type list struct {
	changes []change
	size    int
	// dropped is the gravest class among the changes that did not fit.
	dropped  icev1.ChangeClass
	overflow int
	parser   exactjson.Parser
}

var lists = sync.Pool{New: func() any { return new(list) }}

func newList() *list { return lists.Get().(*list) }

// release gives the list's memory to the next tool. Its changes must not be read afterwards.
func (l *list) release() {
	l.changes, l.size, l.dropped, l.overflow = l.changes[:0], 0, 0, 0
	l.parser.Reset()
	lists.Put(l)
}

type change struct {
	at      *path
	class   icev1.ChangeClass
	summary string
	edit
}

// An edit is a text before and after. Its words are compared only when it is shown, as that is the slow part.
type edit struct{ before, after string }

// These bounds on one tool's changes keep a page within gRPC's limit. The grave ones may take more than the others.
const (
	maxToolBytes   = 1 << 20
	maxGraveBytes  = 3 << 19
	bytesPerChange = 48
	maxSpans       = 50_000
)

func (l *list) add(at *path, class icev1.ChangeClass, summary string) {
	l.addEdit(at, class, summary, edit{})
}

func (l *list) addEdit(at *path, class icev1.ChangeClass, summary string, e edit) {
	size := l.size + bytesPerChange + at.length() + len(summary) + len(e.before) + len(e.after)
	if size > maxToolBytes {
		// These are shown once, but finding them pays only near the limit.
		start, end := e.sharedEnds()
		size -= len(start) + len(end)
	}
	// A tool has few riskier changes, and granting again relies on seeing each.
	if class != riskier && size > maxToolBytes && (class == other || size > maxGraveBytes) {
		l.overflow++
		l.dropped = max(l.dropped, class)
		return
	}
	l.changes, l.size = append(l.changes, change{at, class, summary, e}), size
}

// count includes the changes that did not fit.
func (l *list) count() int { return len(l.changes) + l.overflow }

// finish returns the changes, with a last one for those that did not fit.
func (l *list) finish() []change {
	if l.overflow > 0 {
		l.changes = append(l.changes, change{
			class: max(l.dropped, unjudged), summary: names.Count(l.overflow, "more change") + " did not fit: read the whole definition",
		})
	}
	return l.changes
}

// inWords puts the gravest changes first, and gives each its word diff.
func inWords(changes []change) []*icev1.Change {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.class, a.class) })
	shown, spare := make([]*icev1.Change, len(changes)), maxSpans
	for i, c := range changes {
		spans := c.words(spare)
		spare -= len(spans)
		shown[i] = &icev1.Change{Pointer: c.at.pointer(), Class: c.class, Summary: c.summary, Words: spans}
	}
	return shown
}
