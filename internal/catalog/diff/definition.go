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

// canBeRiskier reports whether a change to that member of a definition can be.
func canBeRiskier(name string) bool { return name == "annotations" || name == "_meta" }

// readRisky reads only the members that can be riskier.
func (l *list) readRisky(tool *catalog.Tool) definition {
	essence := tool.Essence().Without(func(m exactjson.Member) bool { return !canBeRiskier(m.Name) })
	return definition{l.parser.Parse(string(essence.Join())).Members(), catalog.ConductOf(essence), operation.Route(essence)}
}

// read passes over the text only once. Of the members that cannot be riskier, the essence has all that are not null.
func (l *list) read(tool *catalog.Tool) definition {
	all := l.parser.Parse(tool.Definition).Members()
	risky := all.Without(func(m node) bool { return !canBeRiskier(m.Name) })
	d := l.readRisky(&catalog.Tool{Definition: risky.Object().JSON()})
	d.members = d.members.Overlaid(all.Without(func(m node) bool { return canBeRiskier(m.Name) || m.JSON() == "null" }))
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
