package findings

import (
	"bytes"
	"math/bits"
	"regexp"
	"slices"
	"sync"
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

// A prefilter picks, in one pass over a text, the phrases that may be in it. It takes up to 64.
// A search for each needle in turn would be a fifth of a catalog's validation.
type prefilter struct {
	phrases []phrase
	// Bit n of starts[b][i] says that a needle of phrase n has the byte b at offset i, or is shorter.
	starts [256][4]uint64
}

func newPrefilter(phrases []phrase) *prefilter {
	f := &prefilter{phrases: phrases}
	for n, p := range phrases {
		for _, needle := range p.needles {
			for b := range f.starts {
				for i := range f.starts[b] {
					if i >= len(needle) || needle[i] == byte(b) {
						f.starts[b][i] |= 1 << n
					}
				}
			}
		}
	}
	return f
}

func (f *prefilter) likely(text []byte) (phrases []phrase) {
	// Going backwards, these are the phrases whose needles may have their second, third and fourth byte at the last one read.
	found, second, third, fourth := uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)
	for at, b := range slices.Backward(text) {
		has := &f.starts[b]
		maybe := has[0] & second &^ found
		second, third, fourth = has[1]&third, has[2]&fourth, has[3]
		for ; maybe != 0; maybe &= maybe - 1 {
			if n := bits.TrailingZeros64(maybe); f.phrases[n].needleStarts(text[at:]) {
				found |= 1 << n
			}
		}
	}
	for ; found != 0; found &= found - 1 {
		phrases = append(phrases, f.phrases[bits.TrailingZeros64(found)])
	}
	return phrases
}

func (p phrase) needleStarts(text []byte) bool {
	return slices.ContainsFunc(p.needles, func(needle string) bool { return bytes.HasPrefix(text, []byte(needle)) })
}
