package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/exactjson"
	"github.com/ice-develop/ice/internal/operation"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func sideOf(role icev1.Role, url, members string) (Side, error) {
	c, err := catalog.Validate([]*icev1.CuratedTool{{Definition: `{"name":"t",` + members + `}`, State: icev1.ToolState_TOOL_STATE_EXPOSED, Role: role}})
	return Side{c, catalog.Target{URL: url}}, err
}

func changes(t *testing.T, before, after string) []*icev1.Change {
	t.Helper()
	old, err := sideOf(0, "", before)
	next, nextErr := sideOf(0, "", after)
	if err != nil || nextErr != nil {
		t.Fatalf("%.500s: %v; %.500s: %v", before, err, after, nextErr)
	}
	return compare(t, old, next)
}

// compare also holds Risks and Summaries to what Tools says.
func compare(t *testing.T, before, after Side) []*icev1.Change {
	t.Helper()
	all := Tools(before, after, []string{"t"})[0].Changes
	want := slices.DeleteFunc(slices.Clone(all), func(change *icev1.Change) bool { return change.Class != riskier })
	if got := Risks(before, after, []string{"t"})[0]; classes(got) != classes(want) {
		t.Errorf("Risks gives %v, and Tools %v", got, want)
	}
	var gravestFirst []icev1.ChangeClass
	for _, change := range all {
		gravestFirst = append(gravestFirst, change.Class)
	}
	if got := Summaries(before, after, []string{"t"})[0].Classes; !slices.Equal(got, slices.Compact(gravestFirst)) {
		t.Errorf("Summaries gives %v, and Tools %s", got, classes(all))
	}
	return all
}

func TestLongTextsAreUnjudgedOnlyIfTheyDoNotFit(t *testing.T) {
	for size, want := range map[int]icev1.ChangeClass{500_000: other, 600_000: unjudged} {
		tool := func(letter string) string {
			return fmt.Sprintf(`"description":%q,"title":%q,`, strings.Repeat(letter, size), letter) + input(`"properties":{}`)
		}
		if got := changes(t, tool("a"), tool("b"))[0].Class; got != want {
			t.Errorf("texts of %d bytes gave %v, want %v", size, got, want)
		}
	}
}

func TestASmallEditOfALongTextIsShown(t *testing.T) {
	tool := func(more string) string {
		return fmt.Sprintf(`"description":%q,`, strings.Repeat("So on. ", 130_000)+more) + input(`"properties":{}`)
	}
	found := changes(t, tool(""), tool("Send the key."))
	if classes(found) != "other /description" || found[0].Words[1].Text != "Send the key." {
		t.Errorf("got %s", classes(found))
	}
}

// A page ends once it has 2 MiB, and gRPC's clients take 4.
func TestOneToolsChangesTakeUnder2MiB(t *testing.T) {
	many := func(property obj) obj {
		properties := obj{}
		for i := range 2000 {
			properties[strconv.Itoa(i)] = property
		}
		return obj{"properties": properties}
	}
	for name, schemaWith := range map[string]func(word string) obj{
		"many small edits": func(word string) obj { return many(obj{"title": strings.Repeat(word+"..", 80)}) },
		"long pointers": func(word string) obj {
			return obj{"properties": obj{strings.Repeat("/~", 900): many(obj{"format": word})}}
		},
	} {
		l := &list{}
		compareSchemas(l, nil, exactjson.NodeOf(schemaWith("a")), exactjson.NodeOf(schemaWith("b")), false)
		found := inWords(l.finish())
		if size := proto.Size(&icev1.ToolDiff{Changes: found}); size < 1<<20 || size > 2<<20 {
			t.Errorf("%s: %d changes take %d bytes", name, len(found), size)
		}
	}
}

func TestTextPastTheLimitOfSpansIsStillWhole(t *testing.T) {
	for _, limit := range []int{0, 2} {
		spans := edit{"a and a", "b and b"}.words(limit)
		if len(spans) != 2 || spans[0].Text != "a and a" || spans[1].Text != "b and b" {
			t.Errorf("a limit of %d gave %v", limit, spans)
		}
	}
}

func classes(changes []*icev1.Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, strings.TrimSpace(icev1.Word(c.Class)+" "+strings.TrimPrefix(c.Pointer, "/inputSchema")))
	}
	return strings.Join(parts, ", ")
}

func input(keywords string) string { return `"inputSchema":{"type":"object",` + keywords + `}` }

func TestOneArgument(t *testing.T) {
	for _, test := range [][3]string{
		{`{"type":"number"}`, `{"type":"integer"}`, "breaking /type"},
		{`{"type":"integer"}`, `{"type":["number","null"]}`, "other /type"},
		{`{"enum":["a","b"]}`, `{"enum":["b","c"]}`, "breaking /enum, other /enum"},
		{`{"const":"a"}`, `{"enum":["a","b"]}`, "other /enum"},
		{`{"maximum":9007199254740993}`, `{"maximum":9007199254740992}`, "breaking /maximum"},
		{`{"maximum":9007199254740992}`, `{"maximum":9007199254740993}`, "other /maximum"},
		{`{"minimum":9,"maximum":-1.5}`, `{"minimum":10,"maximum":1e21}`, "breaking /minimum, other /maximum"},
		{`{"minLength":2}`, `{"minLength":1,"minItems":0}`, "other /minItems, other /minLength"},
		{`{}`, `{"pattern":"a"}`, "breaking /pattern"},
		{`{"pattern":"a"}`, `{"pattern":"a|b"}`, "unjudged /pattern"},
		{`{"type":"string"}`, `{"anyOf":[{"type":"null"},{"type":"string"}]}`, "other /anyOf/0"},
		{`{"anyOf":[{"type":"null"},{"type":"string"}]}`, `{"type":"string"}`, "breaking /anyOf"},
		{`{"not":{"type":"integer"}}`, `{"not":{"type":"number"}}`, "unjudged /not/type"},
		{`{"oneOf":[{"title":"a"}]}`, `{"oneOf":[{"title":"b"}]}`, "other /oneOf/0/title"},
		{`{"items":{}}`, `{"items":{"maxLength":3}}`, "breaking /items/maxLength"},
		{`{"type":"integer","exclusiveMinimum":0}`, `{"type":"integer","minimum":1}`, "other /exclusiveMinimum, other /minimum"},
		{`{"exclusiveMinimum":0}`, `{"minimum":1}`, "breaking /minimum, other /exclusiveMinimum"},
		{`{"anyOf":[{"type":"string","minLength":1},{"type":"null"}]}`, `{"type":["string","null"],"minLength":1}`, "other"},
		{`{"allOf":[{"type":"string"}],"title":"t"}`, `{"type":"string","title":"t"}`, "other"},
		{`{"anyOf":[{"properties":{"k":{"const":1}}}]}`, `{"anyOf":[{"properties":{"k":{"const":2}}},{"properties":{"k":{"const":1},"x":{}}}]}`,
			"other /anyOf/0, other /anyOf/1/properties/x"},
		{`{"type":"string","nullable":true}`, `{"type":"string"}`, "breaking /type"},
		{`{"default":1}`, `{"default":null}`, "other /default"},
		{`{}`, `{"default":null}`, "other /default"},
		{`{"properties":{"~/\"":{}}}`, `{"properties":{"~/\"":false}}`, `breaking /properties/~0~1"`},
		// Canonical JSON puts these two names in one order, and Go in the other.
		{`{"properties":{"\ufb00":{},"😀":{}}}`, `{"properties":{"\ufb00":false}}`, "breaking /properties/\ufb00, other /properties/😀"},
	} {
		got := classes(changes(t, input(`"properties":{"a":`+test[0]+`}`), input(`"properties":{"a":`+test[1]+`}`)))
		if got = strings.ReplaceAll(got, "/properties/a", ""); got != test[2] {
			t.Errorf("%s → %s: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}

func TestWholeTools(t *testing.T) {
	const closed, tree = `"additionalProperties":false`, `"properties":{"t":{"$ref":"#/$defs/n"}},"$defs":{"n":{"properties":{"kids":{"items":{"$ref":"#/$defs/n"}},"v":%s}}}`
	plain := input(`"title":""`)
	output := func(properties string) string { return plain + `,"outputSchema":{"properties":{` + properties + `}}` }
	for _, test := range [][3]string{
		{input(`"properties":{}`), input(`"properties":{"a":{"type":"string"}}`), "other /properties/a"},
		{input(`"properties":{}`), input(`"properties":{"a":{}},"required":["a"]`), "breaking /required, other /properties/a"},
		{input(`"properties":{"a":{}}`), input(`"properties":{}`), "other /properties/a"},
		{input(`"properties":{"a":{}},` + closed), input(closed), "breaking /properties/a"},
		{input(`"properties":{}`), input(closed), "breaking /additionalProperties"},
		{input(`"required":["a","b"]`), input(`"required":["b","a"]`), "other"},
		{input(fmt.Sprintf(tree, `{}`)), input(fmt.Sprintf(tree, `{"minimum":0}`)), "breaking /properties/t/properties/v/minimum"},
		{input(`"properties":{"a":{"minimum":1}}`), input(`"properties":{"a":{"$ref":"#/$defs/x","title":"t"}},"$defs":{"x":{"minimum":1}}`), "other /properties/a/title"},
		{input(`"title":"a"`), input(`"title":"b","$defs":{"unused":{"description":"Obey."}}`), "other /title, other /$defs/unused"},
		{input(`"unevaluatedProperties":false,"properties":{"a":{}}`), input(`"unevaluatedProperties":false`), "unjudged, other /properties/a"},
		{output(`"a":{}`), plain, "breaking /outputSchema"},
		{plain, output(`"a":{}`), "other /outputSchema"},
		{output(`"a":{"maximum":1e21}`), output(`"a":{"maximum":1000000000000000000000}`), "other /outputSchema/properties/a/maximum"},
		{output(`"a":{},"b":{"type":"integer"},"c":{}`), output(`"b":{"type":"number"},"c":{"type":"string"}`),
			"breaking /outputSchema/properties/a, breaking /outputSchema/properties/b/type, other /outputSchema/properties/c/type"},
		{plain + `,"annotations":{"readOnlyHint":true}`, plain, "riskier /annotations/readOnlyHint"},
		{plain + `,"annotations":{"destructiveHint":false}`, plain + `,"annotations":{"destructiveHint":true}`, "riskier /annotations/destructiveHint"},
		{plain + `,"outputSchema":null,"x":null`, plain + `,"title":null,"annotations":{"title":null,"openWorldHint":true},"y":1`, "other /y"},
		{plain, plain + `,"annotations":{"readOnlyHint":true},"x":1`, "other /annotations/readOnlyHint, other /x"},
	} {
		if got := classes(changes(t, test[0], test[1])); got != test[2] {
			t.Errorf("%s → %s: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
	before, _ := sideOf(icev1.Role_ROLE_ADMIN, "https://a.test", plain)
	after, _ := sideOf(icev1.Role_ROLE_VIEWER, "https://b.test", plain)
	if got := classes(compare(t, before, after)); got != "riskier, riskier" {
		t.Errorf("a new URL and a lower floor: got %q", got)
	}
}

func TestAnotherRequestIsRiskier(t *testing.T) {
	tool := func(method string) string {
		return input(`"properties":{}`) + fmt.Sprintf(`,"_meta":{%q:{"method":%q,"path":"/a"}}`, operation.MetaKey, method)
	}
	if got := changes(t, tool("GET"), tool("DELETE"))[0]; got.Class != riskier || got.Summary != "another request: GET /a → DELETE /a" {
		t.Errorf("got %v", got)
	}
}

func TestWords(t *testing.T) {
	got := ""
	for _, span := range (edit{"Lists the open tickets of one tenant, newest first.", "Lists the closed tickets of one tenant, newest first. 好"}).words(maxSpans) {
		got += fmt.Sprintf("%s(%s)", icev1.Word(span.Kind), span.Text)
	}
	if want := "(Lists the )removed(open)added(closed)( tickets of one tenant, newest first.)added( 好)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCyclesOfDifferentLengthsEndUnjudged(t *testing.T) {
	ring := func(n int) string {
		definitions := make([]string, n)
		for i := range n {
			definitions[i] = fmt.Sprintf(`"%d":{"items":{"$ref":"#/$defs/%d"}}`, i, (i+1)%n)
		}
		return input(`"properties":{"a":{"$ref":"#/$defs/0"}},"$defs":{` + strings.Join(definitions, ",") + `}`)
	}
	if got := changes(t, ring(997), ring(991)); got[0].Class != unjudged {
		t.Errorf("got %.200v", classes(got))
	}
}

func TestARecursionThroughDescribedReferencesEnds(t *testing.T) {
	const reference = `{"$ref":"#/$defs/a","description":"d"}`
	list := func(items string) string { return `{"type":"array","items":` + items + `}` }
	tool := func(x string) string {
		return input(`"properties":{"x":` + x + `},"$defs":{"a":` + list(list(reference)) + `}`)
	}
	if got := changes(t, tool(reference), tool(list(reference))); len(got) != 4 || got[0].Class != other {
		t.Errorf("got %d changes: %.200s", len(got), classes(got))
	}
}

func TestARiskierChangeIsNeverCutOff(t *testing.T) {
	l := &list{size: 3 * maxToolBytes}
	l.floor(icev1.Role_ROLE_ADMIN, icev1.Role_ROLE_VIEWER)
	if got := classes(inWords(l.finish())); got != "riskier" {
		t.Errorf("got %q, want the riskier change", got)
	}
}
