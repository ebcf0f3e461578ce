package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

var (
	mappings = []string{"RequestMapping", "GetMapping", "PostMapping", "PutMapping", "PatchMapping", "DeleteMapping"}
	guards   = []string{"PreAuthorize", "PostAuthorize", "Secured", "RolesAllowed", "PermitAll", "DenyAll"}
	places   = map[string]string{
		"PathVariable": "path", "RequestParam": "query", "RequestBody": "body", "RequestHeader": "header",
		"RequestPart": "part", "CookieValue": "cookie", "ModelAttribute": "query",
	}
	inputs = slices.Collect(maps.Keys(places))
	// Spring supplies these itself: they are no input of the request.
	suppliedTypes = strings.Fields(`HttpServletRequest HttpServletResponse ServletRequest ServletResponse HttpSession WebRequest NativeWebRequest
		ServerWebExchange ServerHttpRequest ServerHttpResponse Principal Authentication Model ModelMap Map BindingResult Errors RedirectAttributes
		SessionStatus UriComponentsBuilder Locale TimeZone ZoneId InputStream OutputStream Reader Writer`)
	suppliers = []string{"AuthenticationPrincipal", "CurrentSecurityContext", "CurrentUser", "RequestAttribute", "SessionAttribute", "Value"}
)

func springActions(ctx context.Context, s *source) ([]Action, error) {
	c := newClasspath(s)
	found, err := eachFile(ctx, s, []string{"Controller", "Mapping"}, func(root *node) (actions []Action) {
		for _, class := range root.descendants(javaTypes...) {
			if serves(class) {
				actions = append(actions, c.controllerActions(class)...)
			}
		}
		return actions
	})
	return slices.Concat(found...), err
}

// serves leaves out Feign clients, and the interfaces and base classes whose mappings a controller inherits.
func serves(class *node) bool {
	if !class.is("class_declaration", "record_declaration") || slices.Contains(strings.Fields(class.child("modifiers").String()), "abstract") {
		return false
	}
	return class.child("modifiers").find(func(n *node) bool {
		return strings.HasSuffix(n.name(), "Controller") || simpleName(n.name()) == "RequestMapping"
	}) != nil
}

func (c classpath) controllerActions(class *node) (actions []Action) {
	types := c.lineage(class)
	shared := nearest(types, "RequestMapping")
	for _, versions := range methodsOf(types) {
		mapping := nearest(versions, mappings...)
		if mapping == nil {
			continue
		}
		action := Action{Kind: "spring", File: mapping.file, Line: mapping.line, Parameters: c.parameters(versions), Security: security(versions, types)}
		for _, prefix := range c.paths(shared) {
			for _, path := range c.paths(mapping) {
				for _, method := range httpMethods(shared, mapping) {
					action.Method, action.Path = method, joinPath(prefix, path)
					actions = append(actions, action)
				}
			}
		}
	}
	return actions
}

// methodsOf groups each method with those that it overrides.
func methodsOf(types []*node) (groups [][]*node) {
	for _, class := range types {
		for _, method := range class.field("body").all() {
			if !method.is("method_declaration") {
				continue
			}
			i := slices.IndexFunc(groups, func(group []*node) bool {
				last := group[len(group)-1]
				return last.parent != method.parent && last.name() == method.name() && len(last.field("parameters").all()) == len(method.field("parameters").all())
			})
			if i < 0 {
				i, groups = len(groups), append(groups, nil)
			}
			groups[i] = append(groups[i], method)
		}
	}
	return groups
}

// nearest is the first annotation with one of the names on any of the declarations.
func nearest(declarations []*node, names ...string) *node {
	for _, declaration := range declarations {
		if found := annotationsOf(declaration, names...); found != nil {
			return found[0]
		}
	}
	return nil
}

// security lets a method's annotation replace its class's of the same name.
func security(versions, types []*node) (written []string) {
	for _, name := range guards {
		if guard := nearest(slices.Concat(versions, types), name); guard != nil {
			written = append(written, guard.compact())
		}
	}
	return written
}

func (c classpath) paths(mapping *node) []string {
	paths := c.texts(attribute(mapping, "value", "path"))
	for i, path := range paths {
		paths[i] = withoutPatterns(path)
	}
	if paths == nil {
		return []string{""}
	}
	return paths
}

// withoutPatterns turns {id:[0-9]{4}} into {id}, and ${base:/api} into ${base}.
func withoutPatterns(path string) string {
	depth, inPattern := 0, false
	return strings.Map(func(r rune) rune {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		if inPattern = depth > 0 && (inPattern || r == ':'); inPattern {
			return -1
		}
		return r
	}, path)
}

func httpMethods(shared, mapping *node) (methods []string) {
	if verb := strings.TrimSuffix(simpleName(mapping.name()), "Mapping"); verb != "Request" {
		methods = append(methods, strings.ToUpper(verb))
	}
	for _, method := range slices.Concat(elementsOf(attribute(mapping, "method")), elementsOf(attribute(shared, "method"))) {
		methods = append(methods, simpleName(method.text))
	}
	if methods == nil {
		return []string{anyMethod}
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

func (c classpath) parameters(versions []*node) (parameters []Parameter) {
	for i, declared := range versions[0].field("parameters").all() {
		var same []*node
		for _, method := range versions {
			same = append(same, method.field("parameters").at(i))
		}
		p := Parameter{Name: declared.name(), In: "query", Type: declared.field("type").compact()}
		bareType, _, _ := strings.Cut(p.Type, "<")
		if input := nearest(same, inputs...); input != nil {
			p.Name = cmp.Or(strings.Join(c.texts(attribute(input, "value", "name")), ""), p.Name)
			p.In = places[simpleName(input.name())]
			p.Required = attribute(input, "required").String() != "false" && attribute(input, "defaultValue") == nil && bareType != "Optional"
		} else if p.Name == "" || slices.Contains(suppliedTypes, simpleName(bareType)) || nearest(same, suppliers...) != nil {
			continue
		}
		parameters = append(parameters, p)
	}
	return parameters
}
