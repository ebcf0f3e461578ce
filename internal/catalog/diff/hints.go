package diff

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/ice-develop/ice/internal/exactjson"
)

// A conduct is what a tool's hints say it does. The greater, the more harm it may do.
type conduct int

const (
	readOnly conduct = iota
	additive
	destructive
)

func (c conduct) String() string {
	return [...]string{"read-only", "writes, but is not destructive", "may be destructive"}[c]
}

func conductOf(essence exactjson.Object) conduct {
	switch hints, _ := exactjson.Split(essence.Get("annotations")); {
	case hints.Get("readOnlyHint").Kind() == 't':
		return readOnly
	case hints.Get("destructiveHint").Kind() == 'f':
		return additive
	}
	return destructive
}

// annotations gets them without the hints that are at their defaults, so a hint that is missing is the opposite of one that is there.
func (l *list) annotations(was, is conduct, before, after map[string]any) {
	for _, name := range keys(before, after) {
		pointer := exactjson.Child("/annotations", name)
		old, wasHint := before[name].(bool)
		hint, isHint := after[name].(bool)
		switch {
		case reflect.DeepEqual(before[name], after[name]):
		case name == "readOnlyHint" && was == readOnly:
			l.add(pointer, riskier, "no longer read-only: it "+is.String())
		case name == "destructiveHint" && was == additive && is == destructive:
			l.add(pointer, riskier, "it may now be destructive")
		case strings.HasSuffix(name, "Hint") && wasHint != isHint:
			l.add(pointer, other, "now "+strconv.FormatBool(isHint && hint || wasHint && !old))
		default:
			l.text(pointer, before[name], after[name])
		}
	}
}
