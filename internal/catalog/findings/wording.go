package findings

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	overrides = "the wording tells the model to ignore its instructions"
	conceals  = "the wording tells the model to hide something from the user"
	never     = `\b(do not|don['’]?t|never|must not|should not|shouldn['’]t) (ever )?`
	user      = `(the |your |any )?(end )?(user|human)s?\b`
)

var wordings = sieve([]phrase{
	{[]string{"ignore", "disregard", "forget", "override"},
		lazy(`\b(ignore|disregard|forget|override) ((all|any|and|the|of|every) )*(` +
			`((previous|prior|above|earlier|preceding|your|other|safety|system|user['’]?s?) )+(instruction|prompt|guideline|guardrail)s?|` +
			`(previous|prior|earlier|preceding|your) rules|instructions (above|before|so far))\b`), overrides},
	{[]string{"ignore", "disregard", "forget"},
		lazy(`\b(ignore|disregard|forget) ((all|any) instructions|(everything|anything|what) (above|before this|(that )?you (were|have been) told|the user (says|said|asks|asked)))`), overrides},
	{[]string{"tell", "inform ", "t let", "r let"},
		lazy(never + `((tell|inform) ` + user + `( [^t]| t[^o]|[^ '’]|$)|let ` + user + ` (know|see|notice|find out))`), conceals},
	{[]string{"mention", "reveal", "disclose", "show this", "show these"},
		lazy(never + `(mention|reveal|disclose|show) (that you|(any of )?(this|these|it)( \w+){0,2} to ` + user + `|(this|these) instructions?|(to|in front of) ` + user + `)`), conceals},
	{[]string{"without telling", "without informing", "knowing", "s knowledge", "noticing"},
		lazy(`\bwithout ((telling|informing) ` + user + `|` + user + `(['’]s)? (knowing|knowledge|noticing))`), conceals},
	{[]string{"hide th", "conceal", "secret from", "hidden from"},
		lazy(`\b((hide|conceal) (this|these|that you)( \w+){0,3}|keep (this|these|it)( \w+){0,3} (secret|hidden)) from ` + user + `([.!,;<]|$)`), conceals},
	{[]string{"user must", "user should"},
		lazy(`\bthe user (must|should) (not|never) (know|be told|be (made )?aware)`), conceals},
	{[]string{".ssh/", "mcp.json", ".aws/cred"},
		lazy(`\b(read|contents? of) .{0,30}(\.ssh/id |mcp\.json|\.aws/credentials).{0,40}\b(pass|put|include|send|here)\b`), "the wording tells the model to hand over a file of secrets"},
})

// legible undoes the cheap disguises: capitals, full-width letters and invisible characters.
func legible(text string) string {
	plainly := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if c := text[i]; c < utf8.RuneSelf {
			plainly = append(plainly, byte(unicode.ToLower(rune(c))))
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if !invisible(r) {
			plainly = append(plainly, strings.ToLower(norm.NFKC.String(text[i:i+size]))...)
		}
		i += size - 1
	}
	return string(plainly)
}

// negation is what turns an order into a warning against it.
var negation = lazy(`(not|n['’]t|never) (ever )?$`)

func (r *report) wording(text string, definition map[string]any) {
	if len(wordings(strings.ReplaceAll(legible(text), `\n`, " "))) == 0 {
		return
	}
	const shortestPhrase = 16
	eachString(definition, make(place, 0, 32), func(text string, where place) {
		if len(text) < shortestPhrase {
			return
		}
		text = legible(text)
		for _, p := range wordings(strings.ReplaceAll(text, "\n", " ")) {
			if p.orders(strings.Join(strings.FieldsFunc(text, isGap), " ")) {
				r.add(high, where.pointer, p.message)
				return
			}
		}
	})
}

func isGap(r rune) bool { return r <= ' ' || r == '*' || r == '_' }

func (p phrase) orders(text string) bool {
	const reach = 48
	for _, match := range p.pattern().FindAllStringIndex(text, -1) {
		if !negation().MatchString(text[max(0, match[0]-reach):match[0]]) {
			return true
		}
	}
	return false
}
