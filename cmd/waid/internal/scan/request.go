package scan

import (
	"cmp"
	"slices"
	"strings"
)

// request reads a call of fetch, of axios, or of something that is used like axios.
func (t *tracer) request(call *node) []Action {
	receiver, name := callee(call)
	arguments := call.field("arguments")
	if !arguments.is("arguments") || arguments.at(0) == nil || name == nil {
		return nil
	}
	r := request{kind: "fetch", url: arguments.at(0), config: arguments.at(1)}
	switch {
	case name.text == "fetch" && (receiver == nil || slices.Contains([]string{"window", "globalThis", "self"}, receiver.text)):
		r.body = t.member(r.config, "body")
		if wrapped := t.value(r.body); lastName(wrapped) == "stringify" {
			r.body = wrapped.field("arguments").at(0)
		}
	case name.text == "useSWR" || name.text == "useSWRImmutable":
		r.kind, r.method, r.config = "client", "GET", nil
	case receiver != nil && slices.Contains(verbs, name.text):
		r.method = strings.ToUpper(name.text)
		if r.kind, r.base = t.client(receiver); r.method[0] == 'P' {
			r.body, r.config = arguments.at(1), arguments.at(2)
		}
	case receiver == nil || name.text == "request":
		r.kind, r.base = t.client(cmp.Or(receiver, name))
		if url := t.member(r.url, "url"); url != nil {
			r.url, r.config = url, r.url
		}
	default:
		return nil
	}
	if r.kind == "" {
		return nil
	}
	return t.variants(r, name)
}

// variants gives an action for each branch of the URL and of the method.
func (t *tracer) variants(r request, at *node) (actions []Action) {
	urls, methods := t.branches(r.url), t.methods(r)
	for i, url := range urls {
		// In fetch(id ? one : all, {method: id ? "PUT" : "POST"}), the branches go together.
		if r.url = url; len(urls) > 1 && len(urls) == len(methods) {
			actions = append(actions, t.describe(r, methods[i:i+1], at)...)
		} else {
			actions = append(actions, t.describe(r, methods, at)...)
		}
	}
	return actions
}

type request struct {
	kind, method            string
	base, url, config, body *node
}

// client says what kind of HTTP client an expression is, if any, and finds its base URL.
func (t *tracer) client(expression *node) (kind string, base *node) {
	value := t.made(expression)
	isAxios := func(n *node) bool { return n.is("external", "identifier") && n.text == "axios" }
	receiver, name := callee(value)
	switch {
	case isAxios(value):
		return "axios", nil
	case name.String() == "create" && isAxios(t.value(receiver)):
		return "axios", t.member(value.field("arguments").at(0), "baseURL")
	case containsAny(strings.ToLower(lastName(expression)), "api", "http", "client", "request", "axios", "fetch"):
		return "client", nil
	}
	return "", nil
}

func (t *tracer) describe(r request, methods []string, at *node) (actions []Action) {
	path, query, _ := strings.Cut(t.text(r.url), "?")
	// A client that is known only by its name may be a cache or a map.
	if path = withoutOrigin(path); path == "" || r.kind == "client" && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "http") {
		return nil
	}
	if !strings.Contains(path, "://") {
		path = strings.TrimSuffix(withoutOrigin(t.text(r.base)), "/") + joinPath(path)
	}
	action := Action{Kind: r.kind, Path: path, File: at.file, Line: at.line}
	for pair := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(pair, "="); name != "" && !strings.Contains(name, "{") {
			action.Parameters = append(action.Parameters, Parameter{Name: name, In: "query"})
		}
	}
	action.Parameters = slices.Concat(action.Parameters,
		t.keys(t.member(r.config, "params"), "query"), t.keys(cmp.Or(r.body, t.member(r.config, "data")), "body"))
	for _, action.Method = range methods {
		actions = append(actions, action)
	}
	return actions
}

func (t *tracer) methods(r request) (methods []string) {
	if r.method != "" {
		return []string{r.method}
	}
	written := t.member(r.config, "method")
	if written == nil && (r.config == nil || t.value(r.config).is("object")) {
		return []string{"GET"}
	}
	for _, branch := range t.branches(written) {
		methods = append(methods, t.method(branch))
	}
	return slices.Compact(methods)
}

// branches lists what a conditional expression can give.
func (t *tracer) branches(expression *node) []*node {
	if n := t.value(expression); n.is("ternary_expression") && t.steps > 0 {
		return append(t.branches(n.field("consequence")), t.branches(n.field("alternative"))...)
	}
	return []*node{expression}
}

func (t *tracer) method(written *node) string {
	if method := strings.ToLower(t.text(written)); slices.Contains(verbs, method) {
		return strings.ToUpper(method)
	}
	return anyMethod
}

// withoutOrigin drops a base that is only known at run time, and any credentials. It is empty if nothing fixed is left.
func withoutOrigin(url string) string {
	url, _, _ = strings.Cut(url, "#")
	for strings.HasPrefix(url, "{") {
		_, url, _ = strings.Cut(url, "}")
	}
	if scheme, rest, absolute := strings.Cut(url, "://"); absolute {
		host, path, _ := strings.Cut(rest, "/")
		if scheme == "" || strings.HasPrefix(host, "{") {
			return joinPath(path)
		}
		return scheme + "://" + host[strings.LastIndexByte(host, '@')+1:] + joinPath(path)
	}
	return url
}

func (t *tracer) keys(object *node, in string) (parameters []Parameter) {
	if object = t.value(object); !object.is("object") {
		return nil
	}
	for _, property := range object.children {
		if key := cmp.Or(property.field("key"), property); key.is("property_identifier", "shorthand_property_identifier", "string") {
			parameters = append(parameters, Parameter{Name: key.unquoted(), In: in})
		}
	}
	return parameters
}
