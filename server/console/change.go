package console

import (
	"html/template"
	"strings"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// A change is laid out for reading. A page can have thousands, over which a template's own functions take several times as long.
type change struct {
	// Class is empty for the class "other".
	Class                   string
	Pointer, Summary, Words template.HTML
	// WholeSchema is set if the words are a schema's JSON.
	WholeSchema bool
}

func readChanges(changes []*icev1.Change) []change {
	rows := make([]change, len(changes))
	for i, c := range changes {
		rows[i] = change{
			Pointer: show(c.Pointer), Summary: show(c.Summary), Words: showWords(c.Words),
			WholeSchema: c.Pointer == "/inputSchema" || c.Pointer == "/outputSchema",
		}
		if c.Class != icev1.ChangeClass_CHANGE_CLASS_OTHER {
			rows[i].Class = icev1.Word(c.Class)
		}
	}
	return rows
}

func showWords(spans []*icev1.Span) template.HTML {
	var html strings.Builder
	for _, span := range spans {
		switch text := string(show(span.Text)); span.Kind {
		case icev1.DiffKind_DIFF_KIND_ADDED:
			html.WriteString("<ins>" + text + "</ins>")
		case icev1.DiffKind_DIFF_KIND_REMOVED:
			html.WriteString("<del>" + text + "</del>")
		default:
			html.WriteString(text)
		}
	}
	return template.HTML(html.String())
}
