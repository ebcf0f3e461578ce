package spring

import (
	"strings"
	"testing"
)

// extended checks that a build file only gains text, and only once.
func extended(t *testing.T, b build, before string) string {
	t.Helper()
	after, err := b.extend(before)
	if err != nil {
		t.Fatal(err)
	}
	rest := before
	for i := range len(after) {
		rest = strings.TrimPrefix(rest, after[i:i+1])
	}
	if rest != "" {
		t.Errorf("%q is lost from\n%s", rest, after)
	}
	if again, err := b.extend(after); again != after || err != nil {
		t.Errorf("the second time: got %v\n%s", err, again)
	}
	if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
		t.Errorf("the line ends are mixed in %q", after)
	}
	return after
}

func TestExtendPOM(t *testing.T) {
	decoy := dependencyXML(dependencies)
	for name, before := range map[string]string{
		"empty":      "<project/>",
		"closed":     "<project>\r\n\t<dependencies />\r\n\t<build><plugins/></build>\r\n</project>\r\n",
		"Latin-1":    "<?xml version='1.0' encoding='ISO-8859-1'?>\n<project><name>Caf\xe9 &oslash;</name></project>",
		"marked":     "\ufeff<project><name>Café</name><!-- <dependencies>" + decoy + "</dependencies> --></project>",
		"managed":    wrap("project", wrap("dependencyManagement", wrap("dependencies", decoy))),
		"has plugin": wrap("project", wrap("build", wrap("plugins", wrap("plugin", leaf("artifactId", resourcesPlugin))))),
		"has some":   wrap("project", wrap("dependencies", dependencyXML(dependencies[:2]))),
	} {
		t.Run(name, func(t *testing.T) {
			after, err := parsePOM(extended(t, maven{}, before))
			if err != nil {
				t.Fatal(err)
			}
			plugins := after.project.child("build").child("plugins")
			if len(after.project.child("dependencies").children) != len(dependencies) || len(plugins.children) != 1 ||
				plugins.child("plugin").child("executions").having("id", ledgerID) == nil {
				t.Errorf("got\n%s", after.text)
			}
		})
	}
}

func TestExtendGradle(t *testing.T) {
	const before = "dependencies {\r\n  implementation(\"org.springframework.boot:spring-boot-starter-security\")\r\n" +
		"  testImplementation(\"com.nimbusds:nimbus-jose-jwt:9\")\r\n}\r\n// a:mcp-json-jackson2:1"
	for b, exclusion := range map[gradle]string{{}: "exclude(group: ", {kotlin: true}: "exclude(group = "} {
		added := strings.TrimPrefix(extended(t, b, before), before)
		for text, want := range map[string]bool{
			exclusion: true, "mcp-json-jackson2": true, "nimbus-jose-jwt": true, "curation.json": true, "spring-security-core": false,
		} {
			if strings.Contains(added, text) != want {
				t.Errorf("%s: want %t in\n%s", text, want, added)
			}
		}
	}
}
