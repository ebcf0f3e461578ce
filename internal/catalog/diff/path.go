package diff

import (
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/exactjson"
)

// A path is a JSON pointer that is written out only if it is shown. Nil is the whole definition.
type path struct {
	parent *path
	token  string
	size   int
}

func pathOf(tokens ...string) *path { return (*path)(nil).child(tokens...) }

func (p *path) child(tokens ...string) *path {
	for _, token := range tokens {
		escapes := strings.Count(token, "~") + strings.Count(token, "/")
		p = &path{p, token, p.length() + len("/") + len(token) + escapes}
	}
	return p
}

// length is that of the pointer.
func (p *path) length() int {
	if p == nil {
		return 0
	}
	return p.size
}

func (p *path) pointer() string {
	var steps []string
	for ; p != nil; p = p.parent {
		steps = append(steps, exactjson.Child("", p.token))
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}
