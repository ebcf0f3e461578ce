package project

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// envFiles lists an env's files, the strongest first.
func envFiles(env icev1.Env) []string {
	mode := icev1.Word(env.Mode())
	return []string{".env." + mode + ".local", ".env." + mode, ".env.local", ".env"}
}

// envSettings are the process's variables, over those of the env files.
func envSettings(o Options) (settings, error) {
	values := map[string]setting{}
	for _, file := range slices.Backward(envFiles(o.Env)) {
		text, err := readOptional(filepath.Join(o.Dir, file))
		if err != nil {
			return settings{}, err
		}
		parseEnv(file, string(text), values)
	}
	return settings{orElse: ":-", lookup: func(name string) (setting, bool) {
		if found, ok := fromEnvironment(o, name); ok {
			return found, true
		}
		found := values[name]
		return found, found.value != "" || found.err != nil
	}}, nil
}

var (
	// A name, its sign, and then a quoted value, which may span lines, or else the rest of the line.
	envStatement = regexp.MustCompile(`(?m)^[\t\pZ]*(?:(?:export|set)[\t\pZ]+)?([\w.-]+)[\t\pZ]*([=:]?)` +
		`(?:[\t\pZ]*("(?:\\.|[^"\\])*"|'[^']*')[\t\pZ]*(?:#.*)?$|(.*))`)
	envComment   = regexp.MustCompile(`(^|[\t\pZ])#.*`)
	bareVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)`)
)

// parseEnv gives godotenv one value at a time, since it gives up on a whole file at its first odd line.
func parseEnv(file, text string, values map[string]setting) {
	for _, match := range envStatement.FindAllStringSubmatch(text, -1) {
		name, sign := match[1], match[2]
		written := match[3] + strings.TrimSpace(envComment.ReplaceAllString(match[4], ""))
		if sign == "" && written == "" {
			continue
		}
		found := setting{source: name + " in " + file, literal: strings.HasPrefix(written, "'")}
		if !found.literal {
			// Escaped, since godotenv would make an unknown variable empty.
			written = strings.ReplaceAll(bareVariable.ReplaceAllString(written, "$${$1}"), "$", `\$`)
		}
		parsed, err := godotenv.Unmarshal("value=" + written + "\n")
		if found.value = parsed["value"]; err != nil || sign == "" {
			// godotenv's error quotes the value.
			found.err = fmt.Errorf("%s cannot be read: write NAME=value, and close any quote", found.source)
		}
		values[name] = found
	}
}
