// Package visible shows the characters that would act on a terminal, or hide from a reader.
package visible

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// IsHidden reports whether a terminal would obey r, or show nothing for it.
func IsHidden(r rune) bool {
	return !unicode.IsPrint(r) ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Text makes one line of text safe for a terminal.
func Text(text string) string {
	return escapeHidden(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// JSON does the same for a JSON document, and keeps its value: apart from white space,
// a hidden character can only be inside a string.
func JSON(document string) string {
	return escapeHidden(document, func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		if high, low := utf16.EncodeRune(r); r > 0xffff {
			return fmt.Sprintf(`\u%04x\u%04x`, high, low)
		}
		return fmt.Sprintf(`\u%04x`, r)
	})
}

func escapeHidden(text string, escape func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if IsHidden(r) {
			safe.WriteString(escape(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
