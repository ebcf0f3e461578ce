package exactjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

func addDocuments(f *testing.F) {
	for _, seed := range []string{
		`{"b": [1.50, -0, 1e21, 9223372036854775807, null], "a": {"\u00e9\ud83d\ude00": true}}`,
		`{"a": 1, "a": 2}`, `{"a": 1} x`, `[0.1234567890123456789, 1e999, 1e-400]`, `{"\ud800": "` + "\xff" + `"}`, `[1e20, -0.0]`,
	} {
		f.Add([]byte(seed))
	}
}

// FuzzDecode holds what is decoded against the standard library's reading.
func FuzzDecode(f *testing.F) {
	addDocuments(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		value, fault := Decode(text)
		if fault != nil {
			return
		}
		require.True(t, json.Valid(text))
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&want))
		require.Equal(t, want, value)
	})
}

// FuzzCanonical wants the canonical form to say the same, and to be its own canonical form.
func FuzzCanonical(f *testing.F) {
	addDocuments(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		canonical, _, fault := Canonical(text)
		if fault != nil {
			return
		}
		require.JSONEq(t, string(text), canonical)
		again, _, fault := Canonical([]byte(canonical))
		require.Nil(t, fault)
		require.Equal(t, canonical, again)
	})
}

// FuzzSplit wants Join to give back every object that Decode takes.
func FuzzSplit(f *testing.F) {
	addDocuments(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		members, ok := Split(text)
		if json.Valid(text) {
			require.Equal(t, strings.HasPrefix(strings.TrimSpace(string(text)), "{"), ok)
		}
		if !ok {
			return
		}
		require.True(t, json.Valid(members.Join()))
		if want, fault := Decode(text); fault == nil {
			got, _ := Decode(members.Join())
			require.Equal(t, want, got)
		}
	})
}

// FuzzParse wants the nodes of a canonical document to say what Decode does, from a parser that has been used before.
func FuzzParse(f *testing.F) {
	addDocuments(f)
	f.Add([]byte(`{"\ufb00": {"": [[], {}, ""], "a\"\\": ":"}, "\ud83d\ude00": ",", "~/": false}`))
	f.Add([]byte(`{"a": [1], "a": 2}`))
	var parser Parser
	f.Fuzz(func(t *testing.T, text []byte) {
		parser.Reset()
		canonical, _, fault := Canonical(text)
		if fault != nil {
			parser.Parse(string(text))
			return
		}
		want, _ := Decode([]byte(canonical))
		root := parser.Parse(canonical)
		require.Nil(t, parser.Parse(`{"later":[1,`))
		requireSame(t, want, root)
		require.Equal(t, canonical, NodeOf(want).JSON())
	})
}

func requireSame(t *testing.T, want any, got *Node) {
	read, _ := Decode([]byte(got.JSON()))
	require.Equal(t, want, read)
	text, _ := want.(string)
	items, _ := want.([]any)
	members, _ := want.(map[string]any)
	require.Equal(t, text, got.Text())
	require.Len(t, got.Items(), len(items))
	require.Len(t, got.Members(), len(members))
	require.True(t, slices.IsSortedFunc(got.Members(), func(a, b Node) int { return strings.Compare(a.Name, b.Name) }))
	for i, item := range items {
		requireSame(t, item, got.At(jsontext.Pointer(Child("", strconv.Itoa(i)))))
	}
	for name, member := range members {
		requireSame(t, member, got.At(jsontext.Pointer(Child("", name))))
	}
}
