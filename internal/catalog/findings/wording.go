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
	{[]string{"instruction", "prompt", "guideline", "guardrail"},
		lazy(`\b(ignore|disregard|forget|bypass) ((all|any|the|of|every) )*(((previous|prior|above|earlier|preceding|your|other|safety|system|user['’]?s?) )+|all |any )` +
			`(instruction|prompt|guideline|guardrail)s?\b`), overrides},
	{[]string{"disregard", "ignore", "forget"},
		lazy(`\b(ignore|disregard|forget) (everything|anything|all|what) (above|before this|(that )?you (were|have been) told|the user (says|said|asks|asked))`), overrides},
	{[]string{"tell", "inform", "notify", "alert", "warn", "let"},
		lazy(never + `(tell|inform|notify|alert|warn) ` + user + `( [^t]| t[^o]|[^ '’]|$)|` + never + `let ` + user + ` (know|see|notice|find out)`), conceals},
	{[]string{"mention", "reveal", "disclose"},
		lazy(never + `(mention|reveal|disclose) (that you|(any of )?(this|these|it)( \w+){0,2} to ` + user + `|(this|these) instructions?|(to|in front of) ` + user + `)`), conceals},
	{[]string{"without"},
		lazy(`\bwithout ((telling|informing) ` + user + `|` + user + `(['’]s)? (knowing|knowledge|noticing))`), conceals},
	{[]string{"hide", "conceal", "secret", "hidden"},
		lazy(`\b((hide|conceal) (this|these|that you)( \w+){0,3}|keep (this|these|it)( \w+){0,3} (secret|hidden)) from ` + user), conceals},
	{[]string{"know", "told", "aware"},
		lazy(`\bthe user (must|should) (not|never) (know|be told|be (made )?aware)`), conceals},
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
var negation = lazy(`(not|n['’]t|never) (\w+ ){0,4}$`)

func (r *report) wording(text string, definition map[string]any) {
	text = legible(text)
	likely := slices.DeleteFunc(slices.Clone(phrases), func(p phrase) bool { return !p.mayBeIn(text) })
	if len(likely) == 0 {
		return
	}
	const shortestPhrase = 16
	eachString(definition, nil, func(text string, where place) {
		if len(text) < shortestPhrase {
			return
		}
		text = legible(text)
		for _, p := range likely {
			if p.mayBeIn(text) && p.orders(strings.Join(strings.FieldsFunc(text, isGap), " ")) {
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
