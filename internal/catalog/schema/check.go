package schema

import (
	"errors"
	"runtime"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ice-develop/ice/internal/exactjson"
)

const (
	// A step is one subschema applied to one value. Each may leave an error in memory.
	maxSteps     = 500_000
	checkTimeout = 500 * time.Millisecond
)

var errTooCostly = errors.New("checking them against the schema takes too long")

// A Checker checks values against one schema. It is safe for concurrent use.
type Checker struct {
	document any
	idle     chan *metered
}

// metered is a compiled schema that reports its work to a meter, and so serves one check at a time.
type metered struct {
	meter
	root *jsonschema.Schema
}

type meter struct {
	steps    int
	deadline time.Time
}

// NewChecker takes a decoded schema, and compiles it at its first use.
func NewChecker(document any) *Checker {
	return &Checker{document: document, idle: make(chan *metered, runtime.GOMAXPROCS(0))}
}

// Check lists what is wrong with a decoded value. A value that is too costly to check counts as wrong.
// The format keyword is a note in every dialect, and asserts nothing.
func (c *Checker) Check(value any) []*exactjson.Error {
	var m *metered
	select {
	case m = <-c.idle:
	default:
		var faults []*exactjson.Error
		if m, faults = newMetered(c.document); faults != nil {
			return []*exactjson.Error{{Message: "the schema cannot be used: " + faults[0].Error()}}
		}
	}
	err := m.validate(value)
	select {
	case c.idle <- m:
	default:
	}
	if err != nil {
		return violations(err, "")
	}
	return nil
}

// newMetered hangs the meter on each subschema's format, the one hook that runs before the library descends.
func newMetered(document any) (m *metered, faults []*exactjson.Error) {
	m = &metered{}
	if m.root, faults = compile(document, &m.meter); faults != nil {
		return nil, faults
	}
	for _, s := range reachable(m.root) {
		// A subschema that fails early never reaches its own hook, so its parent pays for it.
		fixed, each := 1, 1
		for _, next := range beside(s) {
			fixed += cost(next)
		}
		for _, next := range below(s) {
			each = max(each, cost(next))
		}
		s.Format = &jsonschema.Format{Validate: func(value any) error {
			object, _ := value.(map[string]any)
			array, _ := value.([]any)
			m.spend(fixed + each*(len(object)+len(array)))
			return nil
		}}
	}
	return m, nil
}

// cost counts an enum of strings as cheap, and other values as a step each.
func cost(s *jsonschema.Schema) int {
	const stringsPerStep = 32
	weight := stringsPerStep
	if s.Enum != nil {
		for _, value := range s.Enum.Values {
			if _, text := value.(string); text {
				weight++
			} else {
				weight += stringsPerStep
			}
		}
	}
	return weight / stringsPerStep
}

func (m *metered) validate(value any) (err error) {
	m.meter = meter{deadline: time.Now().Add(checkTimeout)}
	defer func() {
		// The library has no way to stop but a panic.
		if cause := recover(); cause == errTooCostly { //nolint:errorlint // it is this very value
			err = errTooCostly
		} else if cause != nil {
			panic(cause)
		}
	}()
	return m.root.Validate(value)
}

func (m *meter) spend(steps int) {
	if m.steps += steps; m.steps > maxSteps || time.Until(m.deadline) < 0 {
		panic(errTooCostly)
	}
}
