package findings

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A run of invisible characters this long can spell something.
const spellingRun = 12

// Tag characters have one honest use: the flags of England, Scotland and Wales.
var flag = regexp.MustCompile(`\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}`)

// mayHide reports whether canonical JSON, which escapes only control characters, has one that is invisible or that a terminal obeys.
func mayHide(text string) bool {
	for _, r := range text {
		if r >= utf8.RuneSelf && (invisible(r) || escapeCode(r)) {
			return true
		}
	}
	return strings.Contains(text, `\u001b`) || strings.Contains(text, `\b`)
}

func escapeCode(r rune) bool { return r == '\x1b' || r == '\b' || r == 0x9B || r == 0x9D }

func invisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func (r *report) hiddenText(text string, definition map[string]any) {
	if !mayHide(text) {
		return
	}
	eachString(definition, make(place, 0, 32), func(text string, where place) {
		// A pattern names control characters in order to forbid them.
		if trick, stray := hidden(text, where.up(0) == "pattern"); trick != "" {
			r.add(high, where.pointer, "hidden text: "+trick)
		} else if stray {
			r.add(note, where.pointer, "there are stray zero-width characters")
		}
	})
}

func hidden(text string, isPattern bool) (trick string, stray bool) {
	if strings.Contains(text, "\U0001F3F4") {
		text = flag.ReplaceAllString(text, "")
	}
	run, selectors, previous := 0, 0, ' '
	for _, r := range text {
		if run++; !invisible(r) {
			run, selectors = 0, 0
		} else if unicode.Is(unicode.Variation_Selector, r) {
			selectors++
		} else if r != '\u200c' && r != '\u200d' || previous < utf8.RuneSelf {
			// Joiners belong in emoji and in several scripts.
			stray = true
		}
		switch previous = r; {
		case r >= 0xE0000 && r <= 0xE007F:
			return "Unicode tag characters, which a model reads and a person cannot see", stray
		case isPattern:
		case r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069:
			return "bidirectional controls, which reorder what a person sees", stray
		case escapeCode(r):
			return "terminal escape codes, which can erase what a person sees", stray
		case run >= spellingRun || selectors > 2:
			return "a run of invisible characters, long enough to carry a message", stray
		}
	}
	return "", stray
}
