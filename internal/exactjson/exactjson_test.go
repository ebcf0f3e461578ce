package exactjson

import (
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		` {"b": [1.0, 1e2, -0, 0.10], "a": "\u0041\u00e9\/\n<"} `: `{"a":"Aé/\n<","b":[1,100,0,0.1]}`,
		`[9223372036854775807, -9007199254740993]`:                `[9223372036854775807,-9007199254740993]`,
		`[1e21, 1.7976931348623157e308, 5e-324, 0e5]`:             `[1e+21,1.7976931348623157e+308,5e-324,0]`,
		`0.10000000000000001`:                                     `0.1`,
		// Names sort by UTF-16 code unit.
		`{"\ufb33":1,"\ud83d\ude00":2}`:                               "{\"\U0001F600\":2,\"\ufb33\":1}",
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth): strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth),
	} {
		if got, _, fault := Canonical([]byte(text)); got != want || fault != nil {
			t.Errorf("%s: got %s (%v), want %s", text, got, fault, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"b":1,"\u0062":2}}`:      "/a/b: this key appears twice",
		`{"a":[0,1e400]}`:               "/a/1: the number is outside",
		`{"a":1e-400}`:                  "/a: the number is outside",
		`0e999999999`:                   "the number is outside",
		strings.Repeat("9", 500):        "the number is outside",
		`{"a":9007199254740993.0}`:      "/a: a float64 cannot hold",
		`0.1000000000000000000000001`:   "a float64 cannot hold",
		`{"a":"\ud800"}`:                "/a: invalid JSON",
		"\"\xff\"":                      "invalid JSON",
		`{"a":[1,`:                      "invalid JSON",
		`{} {}`:                         "text follows",
		``:                              "there is no JSON value",
		strings.Repeat("[", MaxDepth+1): "limit of 64",
	} {
		if _, _, fault := Canonical([]byte(text)); fault == nil || !strings.Contains(fault.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, fault, want)
		}
	}
}

func TestObjectKeepsOrderAndText(t *testing.T) {
	object, ok := Split([]byte(`{ "z": 1.50, "a": {"x": [ ]}, "s": "h\u0069", "gone": null }`))
	if !ok || object.Text("s") != "hi" || object.Text("z") != "" || object.Get("none") != nil {
		t.Fatalf("got %s", object.Join())
	}
	got := object.Set("gone", nil).Set("s", Quote(`"`)).Set("new", []byte("true")).Join()
	if want := `{"z":1.50,"a":{"x": [ ]},"s":"\"","new":true}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, text := range []string{``, `[]`, `null`, `{"a":`} {
		if _, ok := Split([]byte(text)); ok {
			t.Errorf("%q passed for an object", text)
		}
	}
}

func TestUpTo(t *testing.T) {
	for canonical, want := range map[string]string{
		`{"_":{"z":[1]},"b":"}","c":2}`: `{"_":{"z":[1]},"b":"}"}`,
		`{"a":1,"b":2}`:                 `{"a":1,"b":2}`,
		`{"a":1,"ba":2}`:                `{"a":1}`,
		`{"c":1}`:                       `{}`,
		`{}`:                            `{}`,
		``:                              ``,
	} {
		if got := UpTo(canonical, "b"); got != want {
			t.Errorf("%s: got %s, want %s", canonical, got, want)
		}
	}
}
