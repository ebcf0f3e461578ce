package diff

import "strings"

// A path is a JSON pointer that is written out only if it is shown. Nil is the whole definition.
type path struct {
	parent *path
	// token is escaped, and size is that of the whole pointer.
	token string
	size  int
}

var escaper = strings.NewReplacer("~", "~0", "/", "~1")

func pathOf(tokens ...string) *path { return (*path)(nil).child(tokens...) }

func (p *path) child(tokens ...string) *path {
	for _, token := range tokens {
		token = escaper.Replace(token)
		p = &path{p, token, p.length() + len("/") + len(token)}
	}
	return p
}

func (p *path) length() int {
	if p == nil {
		return 0
	}
	return p.size
}

func (p *path) pointer() string {
	text := make([]byte, p.length())
	for ; p != nil; p = p.parent {
		start := p.parent.length()
		text[start] = '/'
		copy(text[start+1:], p.token)
	}
	return string(text)
}
