package catalog

import "github.com/ice-develop/ice/internal/exactjson"

// A Conduct is what a tool's hints say it does.
type Conduct int

// The greater, the more harm it may do.
const (
	ReadOnly Conduct = iota
	Additive
	Destructive
)

func (c Conduct) String() string {
	return [...]string{"read-only", "writes, but is not destructive", "may be destructive"}[c]
}

// ConductOf follows MCP, by which a tool that says nothing may destroy.
func ConductOf(definition exactjson.Object) Conduct {
	switch hints, _ := exactjson.Split(definition.Get("annotations")); {
	case hints.Get("readOnlyHint").Kind() == 't':
		return ReadOnly
	case hints.Get("destructiveHint").Kind() == 'f':
		return Additive
	}
	return Destructive
}
