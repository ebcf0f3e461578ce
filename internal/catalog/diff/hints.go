package diff

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/exactjson"
)

// annotations gets them without the hints that are at their defaults, so a hint that is missing is the opposite of one that is there.
func (l *list) annotations(was, is catalog.Conduct, before, after map[string]any) {
	for _, name := range keys(before, after) {
		pointer := exactjson.Child("/annotations", name)
		old, wasHint := before[name].(bool)
		hint, isHint := after[name].(bool)
		switch {
		case reflect.DeepEqual(before[name], after[name]):
		case name == "readOnlyHint" && was == catalog.ReadOnly:
			l.add(pointer, riskier, "no longer read-only: it "+is.String())
		case name == "destructiveHint" && was == catalog.Additive && is == catalog.Destructive:
			l.add(pointer, riskier, "it may now be destructive")
		case strings.HasSuffix(name, "Hint") && wasHint != isHint:
			l.add(pointer, other, "now "+strconv.FormatBool(isHint && hint || wasHint && !old))
		default:
			l.text(pointer, before[name], after[name])
		}
	}
}
