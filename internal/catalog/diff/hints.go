package diff

import (
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/exactjson"
)

// annotations gets them without the hints that are at their defaults, so a hint that is missing is the opposite of one that is there.
func (l *list) annotations(was, is catalog.Conduct, before, after *node) {
	for old, value := range exactjson.Zip(before.Members(), after.Members()) {
		name := nameOf(old, value)
		at := pathOf("annotations", name)
		switch {
		case old.JSON() == value.JSON():
		case name == "readOnlyHint" && was == catalog.ReadOnly:
			l.add(at, riskier, "no longer read-only: it "+is.String())
		case name == "destructiveHint" && was == catalog.Additive && is == catalog.Destructive:
			l.add(at, riskier, "it may now be destructive")
		case strings.HasSuffix(name, "Hint") && isBoolean(old) != isBoolean(value):
			l.add(at, other, "now "+strconv.FormatBool(isTrue(value) || isFalse(old)))
		default:
			l.text(at, old, value)
		}
	}
}
