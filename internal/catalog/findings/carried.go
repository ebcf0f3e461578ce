package findings

import (
	"strings"

	"github.com/ice-develop/ice/internal/catalog/schema"
)

// IsView reports whether a string in a tool's _meta is the address of an MCP App's view.
func IsView(text string) bool { return strings.HasPrefix(text, "ui://") }

// HasView reports whether a decoded definition names such a view.
func HasView(definition map[string]any) (found bool) {
	eachString(definition["_meta"], nil, func(text string, _ place) { found = found || IsView(text) })
	return found
}

// TaskSupport returns "required" or "optional" for a tool that runs as a task, and otherwise "".
func TaskSupport(definition map[string]any) string {
	execution, _ := definition["execution"].(map[string]any)
	if support, _ := execution["taskSupport"].(string); support == "required" || support == "optional" {
		return support
	}
	return ""
}

// notCarried names what the endpoint leaves out when it lists the tool.
func (r *report) notCarried(definition map[string]any) {
	if HasView(definition) {
		r.add(note, at("/_meta"), "ICE carries no ui:// views, so clients get this tool without its view")
	}
	switch TaskSupport(definition) {
	case "required":
		r.add(note, at("/execution/taskSupport"), "ICE carries no tasks, and this tool runs only as one, so its calls will fail")
	case "optional":
		r.add(note, at("/execution/taskSupport"), "ICE carries no tasks, so clients will wait for this tool's result")
	}
	for _, pointer := range schema.InvalidHeaders(definition["inputSchema"]) {
		r.add(note, at("/inputSchema"+pointer+"/x-mcp-header"),
			"it is left out: MCP allows only a unique header name, on a string, integer or boolean that is reached through properties alone")
	}
	if output, ok := definition["outputSchema"].(map[string]any); ok {
		if obstacle := schema.OutputObstacle(output); obstacle != nil {
			r.add(note, at("/outputSchema"+obstacle.Pointer), "the tool is listed without its outputSchema, as some clients fail on "+obstacle.Message)
		}
	}
}
