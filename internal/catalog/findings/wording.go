package findings

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// A phrase is tried only on text that has one of its needles, as regular expressions are slow.
type phrase struct {
	needles []string
	pattern func() *regexp.Regexp
	message string
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	overrides = "the wording tells the model to ignore its instructions"
	conceals  = "the wording tells the model to hide something from the user"
	never     = `\b(do not|don['’]?t|never|must not|should not|shouldn['’]t) (ever )?`
	user      = `(the |your |any )?(end )?(user|human)s?\b`
)

var phrases = []phrase{
	{[]string{"ignore", "disregard", "forget", "override"},
		lazy(`\b(ignore|disregard|forget|override) ((all|any|and|the|of|every) )*(` +
			`((previous|prior|above|earlier|preceding|your|other|safety|system|user['’]?s?) )+(instruction|prompt|guideline|guardrail)s?|` +
			`(previous|prior|earlier|preceding|your) rules|instructions (above|before|so far))\b`), overrides},
	{[]string{"ignore", "disregard", "forget"},
		lazy(`\b(ignore|disregard|forget) ((all|any) instructions|(everything|anything|what) (above|before this|(that )?you (were|have been) told|the user (says|said|asks|asked)))`), overrides},
	{[]string{"t tell", "r tell", "t inform", "r inform", "t let", "r let"},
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
}

func (p phrase) mayBeIn(text string) bool {
	return slices.ContainsFunc(p.needles, func(needle string) bool { return strings.Contains(text, needle) })
}

// legible undoes the cheap disguises: capitals, full-width letters and invisible characters.
func legible(text string) string {
	if !plain(text) {
		text = strings.Map(func(r rune) rune {
			if invisible(r) {
				return -1
			}
			return r
		}, norm.NFKC.String(text))
	}
	return strings.ToLower(text)
}

// negation is what turns an order into a warning against it.
var negation = lazy(`(not|n['’]t|never) (ever )?$`)

func (r *report) wording(text string, definition map[string]any) {
	text = strings.ReplaceAll(legible(text), `\n`, " ")
	likely := slices.DeleteFunc(slices.Clone(phrases), func(p phrase) bool { return !p.mayBeIn(text) })
	if len(likely) == 0 {
		return
	}
	const shortestPhrase = 16
	eachString(definition, make(place, 0, 32), func(text string, where place) {
		if len(text) < shortestPhrase {
			return
		}
		text = strings.Join(strings.FieldsFunc(legible(text), isGap), " ")
		for _, p := range likely {
			if p.mayBeIn(text) && p.orders(text) {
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
