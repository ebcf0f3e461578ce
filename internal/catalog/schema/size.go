package schema

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ice-develop/ice/internal/exactjson"
)

// Compiling cannot be stopped, and its work grows with the products of these.
const (
	// maxParts is how many objects and booleans one schema may hold.
	maxParts       = 5000
	maxValues      = 25_000
	maxPath        = 2048
	maxAllPaths    = 1 << 20
	maxIdentifiers = 100
	maxTargets     = 1000
	maxComparisons = 50_000
)

// A survey looks at all of a document, since a reference can make a schema of any part.
type survey struct {
	parts, values, longestPath, allPaths, identifiers, comparisons int
	targets                                                        map[string]bool
	// dynamicAnchors are the pointers of the objects that have one.
	dynamicAnchors []string
}

func surveyOf(document any) *survey {
	s := &survey{targets: map[string]bool{}}
	s.add(document, make([]string, 0, exactjson.MaxDepth+1), 0)
	return s
}

func (s *survey) fault() *exactjson.Error {
	for _, limit := range []struct {
		count, most int
		what        string
	}{
		{s.parts, maxParts, "objects and booleans"},
		{s.values, maxValues, "JSON values"},
		{s.longestPath, maxPath, "bytes in one path"},
		{s.allPaths, maxAllPaths, "bytes in the paths of its objects and booleans"},
		{s.identifiers, maxIdentifiers, "IDs and anchors"},
		{len(s.targets), maxTargets, "different references"},
		{s.comparisons, maxComparisons, "comparisons among the arrays and objects that its enums list"},
	} {
		if limit.count > limit.most {
			return &exactjson.Error{Message: fmt.Sprintf("the schema holds %d %s, past the limit of %d", limit.count, limit.what, limit.most)}
		}
	}
	return nil
}

func (s *survey) add(value any, path []string, length int) {
	s.values, s.longestPath = s.values+1, max(s.longestPath, length)
	switch value := value.(type) {
	case bool:
		s.parts, s.allPaths = s.parts+1, s.allPaths+length
	case map[string]any:
		s.parts, s.allPaths = s.parts+1, s.allPaths+length
		for name, child := range value {
			if text, ok := child.(string); ok {
				s.addKeyword(name, text, path)
			}
			s.add(child, append(path, name), length+1+len(name))
		}
	case []any:
		before, containers := s.values, 0
		for i, child := range value {
			switch child.(type) {
			case []any, map[string]any:
				containers++
			}
			s.add(child, append(path, strconv.Itoa(i)), length+2)
		}
		// The library hashes arrays and objects so weakly that it may compare each with all the others.
		if containers > 0 && mustBeUnique(path) {
			s.comparisons += (containers - 1) * (s.values - before)
		}
	}
}

func (s *survey) addKeyword(keyword, text string, path []string) {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef":
		s.targets[text] = true
	case "$id", "id", "$anchor":
		s.identifiers++
	case "$dynamicAnchor":
		if s.identifiers++; s.identifiers <= maxIdentifiers {
			s.dynamicAnchors = append(s.dynamicAnchors, exactjson.Child("", path...))
		}
	}
}

// mustBeUnique reports whether a metaschema may ask that of the list at this path.
func mustBeUnique(path []string) bool {
	n := len(path)
	return n > 0 && slices.Contains([]string{"enum", "required", "type"}, path[n-1]) ||
		n > 1 && slices.Contains([]string{"dependencies", "dependentRequired"}, path[n-2])
}
