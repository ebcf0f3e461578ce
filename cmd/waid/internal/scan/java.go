package scan

import (
	"path"
	"slices"
	"strings"
)

// maxSteps bounds the work for one expression, since names can refer to each other in circles.
const maxSteps = 500

var javaTypes = []string{"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}

// A classpath finds a project's types and constants by name.
type classpath struct {
	*source
	filesByType map[string][]string
}

func newClasspath(s *source) classpath {
	c := classpath{s, map[string][]string{}}
	for _, file := range s.files {
		name := strings.TrimSuffix(path.Base(file), ".java")
		c.filesByType[name] = append(c.filesByType[name], file)
	}
	return c
}

func simpleName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// typeNamed finds the type that a name means at from.
func (c classpath) typeNamed(from *node, name string) *node {
	name, _, _ = strings.Cut(name, "<")
	root := from.enclosing("program")
	if local := declaredType(root, name); local != nil {
		return local
	}
	first, _, _ := strings.Cut(name, ".")
	for _, imported := range importsOf(root) {
		if simpleName(imported) == first {
			return c.qualified(strings.TrimSuffix(imported, first) + name)
		}
	}
	for _, scope := range append([]string{root.child("package_declaration").child("scoped_identifier", "identifier").String()}, importsOf(root)...) {
		if found := c.qualified(scope + "." + name); found != nil {
			return found
		}
	}
	return c.qualified(name)
}

func (c classpath) qualified(name string) *node {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		for _, file := range c.filesByType[part] {
			if strings.HasSuffix("/"+file, "/"+path.Join(parts[:i+1]...)+".java") {
				return declaredType(c.trees[file](), simpleName(name))
			}
		}
	}
	return nil
}

func declaredType(root *node, name string) *node {
	for _, declared := range root.descendants(javaTypes...) {
		if declared.name() == name {
			return declared
		}
	}
	return nil
}

// importsOf gives a wildcard import without its star.
func importsOf(root *node) (imports []string) {
	for _, statement := range root.all() {
		if statement.is("import_declaration") {
			imports = append(imports, statement.at(0).String())
		}
	}
	return imports
}

// lineage is a type and then its supertypes in the project, the nearest first.
func (c classpath) lineage(class *node) (types []*node) {
	if class != nil {
		types = append(types, class)
	}
	for i := 0; i < len(types) && i < maxSteps; i++ {
		written := slices.Concat(types[i].child("superclass").all(), types[i].child("super_interfaces", "extends_interfaces").at(0).all())
		for _, name := range written {
			if parent := c.typeNamed(name, name.text); parent != nil && !slices.Contains(types, parent) {
				types = append(types, parent)
			}
		}
	}
	return types
}

// constant finds the value of a static field.
func (c classpath) constant(use *node) *node {
	name := simpleName(use.text)
	if use.is("field_access") {
		return c.fieldOf(c.typeNamed(use, use.field("object").String()), name)
	}
	for class := use.enclosing(javaTypes...); class != nil; class = class.parent.enclosing(javaTypes...) {
		if value := c.fieldOf(class, name); value != nil {
			return value
		}
	}
	for _, imported := range importsOf(use.enclosing("program")) {
		if value := c.fieldOf(c.qualified(strings.TrimSuffix(imported, "."+name)), name); value != nil {
			return value
		}
	}
	return nil
}

func (c classpath) fieldOf(class *node, name string) *node {
	for _, owner := range c.lineage(class) {
		for _, member := range owner.field("body").all() {
			if declarator := member.find(func(n *node) bool { return n.is("variable_declarator") && n.name() == name }); declarator != nil {
				return declarator.field("value")
			}
		}
	}
	return nil
}

// texts evaluates a string or an array of them. What it cannot find is written as ${NAME}.
func (c classpath) texts(value *node) (texts []string) {
	for _, element := range elementsOf(value) {
		steps := maxSteps
		texts = append(texts, c.text(element, &steps))
	}
	return texts
}

func (c classpath) text(n *node, steps *int) string {
	switch *steps--; {
	case *steps < 0:
		return ""
	case n.is("string_literal"):
		return n.unquoted()
	case n.is("parenthesized_expression"):
		return c.text(n.at(0), steps)
	case n.is("binary_expression"):
		return c.text(n.field("left"), steps) + c.text(n.field("right"), steps)
	case n.is("identifier", "field_access"):
		if value := c.constant(n); value != nil {
			return c.text(value, steps)
		}
	}
	return "${" + n.compact() + "}"
}

func elementsOf(value *node) []*node {
	if value == nil || value.is("element_value_array_initializer") {
		return value.all()
	}
	return []*node{value}
}

// annotationsOf lists those of a declaration that have one of the names.
func annotationsOf(declaration *node, names ...string) (found []*node) {
	for _, modifier := range declaration.child("modifiers").all() {
		if slices.Contains(names, simpleName(modifier.name())) {
			found = append(found, modifier)
		}
	}
	return found
}

// attribute is an annotation's value for one of the keys. A lone value has the key "value".
func attribute(annotation *node, keys ...string) *node {
	for _, argument := range annotation.field("arguments").all() {
		if !argument.is("element_value_pair") && slices.Contains(keys, "value") {
			return argument
		}
		if slices.Contains(keys, argument.field("key").String()) {
			return argument.field("value")
		}
	}
	return nil
}
