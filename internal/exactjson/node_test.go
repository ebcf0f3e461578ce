package exactjson

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMembersOfALongObjectAreFound(t *testing.T) {
	for size := range 40 {
		object := map[string]any{}
		for i := range size {
			object[strconv.Itoa(2*i)] = 2 * i
		}
		node := NodeOf(object)
		for i := range size {
			assert.Equal(t, strconv.Itoa(2*i), node.Get(strconv.Itoa(2*i)).JSON())
			assert.Nil(t, node.Get(strconv.Itoa(2*i+1)))
		}
	}
}

func TestMembersAreChangedInCopies(t *testing.T) {
	var parser Parser
	own, further := parser.Parse(`{"a":1,"c":{},"d":3}`).Members(), parser.Parse(`{"b":null,"c":"x","e":5}`).Members()
	assert.Equal(t, `{"a":1,"b":null,"c":"x","d":3,"e":5}`, own.Overlaid(further).Object().JSON())
	assert.Equal(t, `{"a":[null,"x"],"c":{},"d":3}`, own.With("a", ArrayOf(further[:2]...)).Object().JSON())
	assert.Equal(t, `{"c":{},"d":3}`, own.Without(func(member Node) bool { return member.Name == "a" }).Object().JSON())
	assert.Equal(t, `{"a":1,"c":{},"d":3}`, own.Object().JSON())
}
