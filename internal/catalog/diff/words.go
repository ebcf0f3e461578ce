package diff

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// text reports a change that constrains no value. Nil is a missing member.
func (l *list) text(at *path, before, after *node) {
	summary := "changed"
	if before == nil {
		summary = "added"
	} else if after == nil {
		summary = "removed"
	}
	if (before == nil || before.IsString()) && (after == nil || after.IsString()) {
		l.addEdit(at, other, summary, edit{before.Text(), after.Text()})
	} else {
		l.addEdit(at, other, summary, edit{before.JSON(), after.JSON()})
	}
}

const unchanged = icev1.DiffKind_DIFF_KIND_UNSPECIFIED

// words is a word diff. What differs is shown in larger pieces if it takes too long, or more than limit spans, and is still whole.
func (e edit) words(limit int) (spans []*icev1.Span) {
	add := func(kind icev1.DiffKind, text string) {
		if last := len(spans) - 1; last >= 0 && spans[last].Kind == kind {
			spans[last].Text += text
		} else if text != "" {
			spans = append(spans, &icev1.Span{Kind: kind, Text: text})
		}
	}
	start, end := e.sharedEnds()
	before, after := e.before[len(start):len(e.before)-len(end)], e.after[len(start):len(e.after)-len(end)]
	pieces := []diffmatchpatch.Diff{{Type: diffmatchpatch.DiffDelete, Text: before}, {Type: diffmatchpatch.DiffInsert, Text: after}}
	if before != "" && after != "" && limit > 0 {
		if finer := compareWords(before, after); len(finer) <= limit {
			pieces = finer
		}
	}
	add(unchanged, start)
	for _, piece := range pieces {
		add(spanKinds[piece.Type], piece.Text)
	}
	add(unchanged, end)
	return spans
}

// sharedEnds is what both texts begin and end with, in whole words. After most edits, that leaves little to compare.
func (e edit) sharedEnds() (start, end string) {
	const separators = " ,"
	a, b := e.before, e.after
	shorter, n := min(len(a), len(b)), 0
	for n < shorter && a[n] == b[n] {
		n++
	}
	start = a[:strings.LastIndexAny(a[:n], separators)+1]
	for n = 0; n < shorter-len(start) && a[len(a)-1-n] == b[len(b)-1-n]; {
		n++
	}
	if i := strings.IndexAny(a[len(a)-n:], separators); i >= 0 {
		end = a[len(a)-n+i:]
	}
	return start, end
}

var spanKinds = map[diffmatchpatch.Operation]icev1.DiffKind{
	diffmatchpatch.DiffInsert: icev1.DiffKind_DIFF_KIND_ADDED, diffmatchpatch.DiffDelete: icev1.DiffKind_DIFF_KIND_REMOVED,
}

func compareWords(before, after string) []diffmatchpatch.Diff {
	// The library compares runes, so each word becomes one, past the surrogates.
	const firstRune = 0x10000
	var vocabulary []string
	runeOf := map[string]rune{}
	asRunes := func(text string) (runes []rune) {
		for text != "" {
			word := text[:wordLength(text)]
			if runeOf[word] == 0 {
				runeOf[word], vocabulary = firstRune+rune(len(vocabulary)), append(vocabulary, word)
			}
			runes, text = append(runes, runeOf[word]), text[len(word):]
		}
		return runes
	}
	engine := diffmatchpatch.New()
	engine.DiffTimeout = 100 * time.Millisecond
	pieces := engine.DiffCleanupSemantic(engine.DiffMainRunes(asRunes(before), asRunes(after), false))
	for i, piece := range pieces {
		var text strings.Builder
		for _, r := range piece.Text {
			text.WriteString(vocabulary[r-firstRune])
		}
		pieces[i].Text = text.String()
	}
	return pieces
}

// wordLength takes a run of letters and digits, or else one character. Chinese has no spaces, so each of its characters is a word.
func wordLength(text string) int {
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' || r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r)
	})
	if end < 0 {
		return len(text)
	}
	_, first := utf8.DecodeRuneInString(text)
	return max(end, first)
}
