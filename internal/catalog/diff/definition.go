package diff

import (
	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/operation"
)

// A definition is a tool's essence, ready to be compared.
type definition struct {
	members members
	conduct catalog.Conduct
	route   string
}

// endOfHead is the last member of a definition's head. Canonical JSON puts "_meta" before it, and the schemas after.
const endOfHead = "annotations"

// readHead reads all in which a change can be riskier, and no schema.
func (l *list) readHead(tool *catalog.Tool) definition {
	essence := catalog.Tool{Definition: exactjson.UpTo(tool.Definition, endOfHead)}.Essence()
	return definition{l.parser.Parse(string(essence.Join())).Members(), catalog.ConductOf(essence), operation.Route(essence)}
}

// read passes over the schemas only once. After the head, the essence has every member that is not null.
func (l *list) read(tool *catalog.Tool) definition {
	d := l.readHead(tool)
	rest := l.parser.Parse(tool.Definition).Members().Without(func(m node) bool { return m.Name <= endOfHead || m.JSON() == "null" })
	d.members = d.members.Overlaid(rest)
	return d
}

func (l *list) definition(before, after definition) {
	if before.route != after.route {
		l.add(pathOf("_meta", operation.MetaKey), riskier, "another request: "+before.route+" → "+after.route)
	}
	for old, value := range exactjson.Zip(before.members, after.members) {
		if old.JSON() == value.JSON() {
			continue
		}
		name := nameOf(old, value)
		switch at := pathOf(name); {
		case name == "annotations":
			l.annotations(before.conduct, after.conduct, old, value)
		case name == "outputSchema" && value == nil:
			l.add(at, breaking, "the output schema is gone")
		case name == "inputSchema" || name == "outputSchema" && old != nil:
			compareSchemas(l, at, old, value, name == "outputSchema")
		default:
			l.text(at, old, value)
		}
	}
}
