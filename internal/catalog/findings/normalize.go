package findings

import (
	"html"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// punctuation ends a sentence or a clause, or is part of a path. Every other sign only parts words.
const punctuation = ".,;:!?</"

// asLatin undoes entities, accents and lookalikes.
func asLatin(text string) string {
	if text = html.UnescapeString(text); isASCII(text) {
		return text
	}
	return strings.Map(toLatin, norm.NFKD.String(text))
}

// wordsOf returns a text's words, in lower case and parted by single spaces.
// Spacing, emphasis, quotes and invisible characters all become a space, even within a word. See splittable.
func wordsOf(text string) string {
	words, gap := make([]byte, 0, len(text)), false
	for _, r := range text {
		switch {
		case unicode.IsLetter(r) || '0' <= r && r <= '9':
			if gap && len(words) > 0 {
				words = append(words, ' ')
			}
			words, gap = utf8.AppendRune(words, unicode.ToLower(r)), false
		case strings.ContainsRune(punctuation, r):
			words, gap = append(words, byte(r)), false
		default:
			gap = true
		}
	}
	return string(words)
}

// keepLetters leaves only a to z, in lower case. It works in place.
func keepLetters(text []byte) []byte {
	const lowerCase = 'a' - 'A'
	kept := 0
	for _, b := range text {
		letter := b | lowerCase
		if text[kept] = letter; letter-'a' < 26 {
			kept++
		}
	}
	return text[:kept]
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// lookalikes are the Cyrillic and Greek letters, and the small capitals, that pass for each Latin letter.
var lookalikes = func() map[rune]rune {
	latin := map[rune]rune{}
	for letter, others := range map[rune]string{
		'a': "АаΑαɑᴀ", 'b': "ВΒʙ", 'c': "Ссᴄ", 'd': "ԁᴅ", 'e': "ЕеΕᴇ", 'f': "ꜰ", 'g': "ɡɢ", 'h': "НһΗʜ", 'i': "ІіΙιıɪ",
		'j': "Јјᴊ", 'k': "КкΚκᴋ", 'l': "ӏʟ", 'm': "МΜᴍ", 'n': "Νɴ", 'o': "ОоΟοᴏ", 'p': "РрΡρᴘ", 'r': "ʀ", 's': "Ѕѕꜱ",
		't': "ТΤτᴛ", 'u': "υᴜ", 'v': "νᴠ", 'w': "Ԝԝᴡ", 'x': "ХхΧ", 'y': "УуΥʏ", 'z': "Ζᴢ",
	} {
		for _, other := range others {
			latin[other] = letter
		}
	}
	return latin
}()

// toLatin drops accents, and undoes lookalikes. It blanks the letters that are invisible or stand for an apostrophe.
func toLatin(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case invisible(r) || unicode.Is(unicode.Lm, r):
		return ' '
	case unicode.IsMark(r):
		return -1
	case lookalikes[r] != 0:
		return lookalikes[r]
	}
	return r
}

// markup is what can stand between two words without showing: a tag, a link's target, or an escaped line break.
var markup = []struct {
	start   string
	pattern func() *regexp.Regexp
}{
	{"<", lazy(`<[^<>]*>`)},
	{"](", lazy(`\]\([^()]*\)`)},
	{`\`, lazy(`\\[nrt]`)},
}

func withoutMarkup(text string) string {
	for _, kind := range markup {
		if strings.Contains(text, kind.start) {
			text = kind.pattern().ReplaceAllLiteralString(text, " ")
		}
	}
	return text
}

// withoutInvisible also undoes compatibility forms, such as full-width letters. It keeps case and signs, as a secret needs.
func withoutInvisible(text string) string {
	if isASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}
