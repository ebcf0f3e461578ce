package findings

import (
	"regexp"
	"slices"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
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

// sieve returns a function that picks, in one pass over a text, the phrases that may be in it.
func sieve(phrases []phrase) func(text string) []phrase {
	var needles []string
	owners := map[string]uint64{}
	for i, p := range phrases {
		for _, needle := range p.needles {
			if owners[needle] == 0 {
				needles = append(needles, needle)
			}
			owners[needle] |= 1 << i
		}
	}
	trie := sync.OnceValue(func() *ahocorasick.Trie { return ahocorasick.NewTrieBuilder().AddStrings(needles).Build() })
	return func(text string) (likely []phrase) {
		var found uint64
		trie().Walk([]byte(text), func(_, _, needle int64) bool {
			found |= owners[needles[needle]]
			return true
		})
		for i := 0; found>>i != 0; i++ {
			if found>>i&1 == 1 {
				likely = append(likely, phrases[i])
			}
		}
		return slices.Clip(likely)
	}
}
