package diff

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"encoding/json"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// text reports a change that constrains no value. Nil is a missing member.
func (l *list) text(pointer string, before, after any) {
	summary := "changed"
	if before == nil {
		summary = "added"
	} else if after == nil {
		summary = "removed"
	}
	old, wasText := before.(string)
	text, isText := after.(string)
	if !wasText && before != nil || !isText && after != nil {
		old, text = encode(before), encode(after)
	}
	if l.wordless {
		l.add(pointer, other, summary)
		l.size += (len(old) + len(text)) * (1 + bytesPerSpan)
		return
	}
	l.add(pointer, other, summary, words(old, text)...)
}

// encode gives equal values equal text, since the numbers of a catalog are canonical. Nil gives none.
func encode(value any) string {
	if value == nil {
		return ""
	}
	return literal(value)
}

func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded, so it encodes
	return strings.TrimSuffix(text.String(), "\n")
}

func object(value any) map[string]any {
	o, _ := value.(map[string]any)
	return o
}

func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.AppendSeq(make([]string, 0, len(a)+len(b)), maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

var spanKinds = map[diffmatchpatch.Operation]icev1.DiffKind{
	diffmatchpatch.DiffInsert: icev1.DiffKind_DIFF_KIND_ADDED, diffmatchpatch.DiffDelete: icev1.DiffKind_DIFF_KIND_REMOVED,
}

// words is a word diff. Text that takes too long is shown in larger pieces, and is still whole.
func words(before, after string) (spans []*icev1.Span) {
	if before == "" && after != "" {
		return []*icev1.Span{{Kind: icev1.DiffKind_DIFF_KIND_ADDED, Text: after}}
	}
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
	for _, piece := range engine.DiffCleanupSemantic(engine.DiffMainRunes(asRunes(before), asRunes(after), false)) {
		var text strings.Builder
		for _, r := range piece.Text {
			text.WriteString(vocabulary[r-firstRune])
		}
		if text.Len() > 0 {
			spans = append(spans, &icev1.Span{Kind: spanKinds[piece.Type], Text: text.String()})
		}
	}
	return spans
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

func brief(value any) string { return names.Cut(literal(value), 200) }
