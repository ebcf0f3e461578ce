package diff

import (
	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/operation"
)

// heads compares all in which a change can be riskier, and reads no schema.
func (l *list) heads(old, tool *catalog.Tool) {
	oldHead, head := old.Head(), tool.Head()
	if oldHead.Definition == head.Definition {
		return
	}
	before, after := oldHead.Essence(), head.Essence()
	if old, route := operation.Route(before), operation.Route(after); old != route {
		l.add(pathOf("_meta", operation.MetaKey), riskier, "another request: "+old+" → "+route)
	}
	for old, value := range exactjson.Zip(l.parser.Parse(string(before.Join())).Members(), l.parser.Parse(string(after.Join())).Members()) {
		if name := nameOf(old, value); name == "annotations" {
			l.annotations(catalog.ConductOf(before), catalog.ConductOf(after), old, value)
		} else if old.JSON() != value.JSON() {
			l.text(pathOf(name), old, value)
		}
	}
}

// bodies compares the other members. Of those, the essence has all that are not null; as part of a stored format, that cannot change.
func (l *list) bodies(old, tool *catalog.Tool) {
	if old.Definition == tool.Definition {
		return
	}
	body := func(tool *catalog.Tool) members {
		return l.parser.Parse(tool.Definition).Members().Without(func(m node) bool { return m.Name <= catalog.EndOfHead || m.Kind() == 'n' })
	}
	for old, value := range exactjson.Zip(body(old), body(tool)) {
		switch name := nameOf(old, value); {
		case old.JSON() == value.JSON():
		case name == "outputSchema" && value == nil:
			l.add(pathOf(name), breaking, "the output schema is gone")
		case name == "inputSchema" || name == "outputSchema" && old != nil:
			compareSchemas(l, pathOf(name), old, value, name == "outputSchema")
		default:
			l.text(pathOf(name), old, value)
		}
	}
}
