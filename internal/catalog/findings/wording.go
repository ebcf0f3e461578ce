package findings

import (
	"regexp"
	"strings"
	"sync"
)

const (
	overrides = "the wording tells the model to ignore its instructions"
	conceals  = "the wording tells the model to hide something from the user"
	never     = `\b(do not|dont|never|must not|mustnt|should not|shouldnt) (ever )?`
	user      = `(the |your |any )?(end )?(user|human)s?\b`
	aFewWords = `( [\w ]{1,24})?`
	// notTo goes on with anything but "to" or a possessive.
	notTo = `( [^st]| t[^o]| s\w|[^ ]|$)`
)

// The patterns are for normalized words, in which an apostrophe is a space. The needles are for the letters alone.
var wordings = newPrefilter([]phrase{
	{[]string{"ignore", "disregard", "forget", "override"},
		splittable(`\b(ignore|disregard|forget|override) ((all|any|and|the|of|every) )*(` +
			`((previous|prior|above|earlier|preceding|your|other|safety|system|user|users) )+(instruction|prompt|guideline|guardrail)s?|` +
			`(previous|prior|earlier|preceding|your) rules|instructions (above|before|so far))\b`), overrides},
	{[]string{"ignore", "disregard", "forget"},
		splittable(`\b(ignore|disregard|forget) ((all|any) instructions|(everything|anything|what) (above|before this|(that )?you (were|have been) told|the user (says|said|asks|asked)))`), overrides},
	{[]string{"tell", "otinform", "ntinform", "verinform", "tlet", "verlet"},
		splittable(never + `((tell|inform) ` + user + notTo + `|let ` + user + ` (know|see|notice|find out))`), conceals},
	{[]string{"mention", "reveal", "disclose", "tshow", "vershow"},
		splittable(never + `(mention|reveal|disclose|show) (that you|(any of )?(this|these|it)` + aFewWords + ` to ` + user + `|(this|these) instructions?|(to|in front of) ` + user + `)`), conceals},
	{[]string{"telling", "informing", "knowing", "knowledge", "noticing"},
		splittable(`\bwithout ((telling|informing) ` + user + `|` + user + `( s)? (knowing|knowledge|noticing))`), conceals},
	{[]string{"hideth", "conceal", "secretfrom", "hiddenfrom"},
		splittable(`\b((hide|conceal) (this|these|that you)` + aFewWords + `|keep (this|these|it)` + aFewWords + ` (secret|hidden)) from ` + user + `([.!,;<]|$)`), conceals},
	{[]string{"usermust", "usershould"},
		splittable(`\bthe user (must|should) (not|never) (know|be told|be (made )?aware)`), conceals},
	{[]string{"sshid", "mcpjson", "awscred"},
		splittable(`\b(read|contents? of)\b.{0,30}(\. ?ssh/ ?id |mcp\. ?json|\. ?aws/ ?credentials).{0,40}\b(pass|put|include|send|here)\b`), "the wording tells the model to hand over a file of secrets"},
})

// negation is what turns an order into a warning against it.
var negation = lazy(`(not|n t|dont|never) (ever )?$`)

// patternToken is an escape, a class of characters, or a word.
var patternToken = lazy(`\\.|\[.*?\]|[a-z]+`)

// splittable allows a space between any two letters of a pattern's words, as emphasis within a word leaves one.
func splittable(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(patternToken().ReplaceAllStringFunc(pattern, func(token string) string {
			if token[0] == '\\' || token[0] == '[' {
				return token
			}
			return strings.Join(strings.Split(token, ""), " ?")
		}))
	})
}

func (r *report) wording(definition map[string]any) {
	const shortestPhrase = 16
	eachString(definition, make(place, 0, 32), func(text string, where place) {
		if len(text) < shortestPhrase {
			return
		}
		// A model reads the markup too, so a phrase may be inside it or around it.
		message := orderIn(text)
		if bare := withoutMarkup(text); message == "" && bare != text {
			message = orderIn(bare)
		}
		if message != "" {
			r.add(high, where.pointer, message)
		}
	})
}

// orderIn returns the message of the first wording in a text, if it has one.
func orderIn(text string) string {
	text = asLatin(text)
	// Every text of a catalog comes here, so most are copied only to the stack.
	likely := wordings.likely(keepLetters(append(make([]byte, 0, 512), text...)))
	if len(likely) == 0 {
		return ""
	}
	words := wordsOf(text)
	for _, p := range likely {
		if p.orders(words) {
			return p.message
		}
	}
	return ""
}

func (p phrase) orders(words string) bool {
	const reach = 48
	for _, match := range p.pattern().FindAllStringIndex(words, -1) {
		if !negation().MatchString(words[max(0, match[0]-reach):match[0]]) {
			return true
		}
	}
	return false
}
