package findings

import (
	"slices"
	"strings"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

var credentials = newPrefilter([]phrase{
	{[]string{"AKIA", "ASIA"}, lazy(`\bA[KS]IA[A-Z0-9]{16}\b`), "an AWS access key"},
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "b_pat_"}, lazy(`gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}`), "a GitHub token"},
	{[]string{"glpat-"}, lazy(`glpat-[\w-]{20,}`), "a GitLab token"},
	{[]string{"xox", "ks.slack.com"}, lazy(`xox[abeprs]-\d{8,}-[\w-]{16,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`), "a Slack token"},
	{[]string{"k_live_"}, lazy(`[sr]k_live_[A-Za-z0-9]{20,}`), "a Stripe key"},
	{[]string{"sk-"}, lazy(`\bsk-((proj|ant|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{32,})`), "a model provider's key"},
	{[]string{"AIza"}, lazy(`AIza[\w-]{35}`), "a Google API key"},
	{[]string{"npm_"}, lazy(`npm_[A-Za-z0-9]{36}`), "an npm token"},
	{[]string{"ice_"}, lazy(`ice_(api|agent|session|scim)_[a-z0-9-]+_[a-z2-7]{16}_[A-Z2-7]{26}`), "an ICE key"},
	{[]string{"PRIVATE KEY"}, lazy(`PRIVATE KEY( BLOCK)?-----(\s|\\n)*[A-Za-z0-9+/]{40,}`), "a private key"},
	{[]string{".eyJ"}, lazy(`eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}`), "a signed JSON Web Token"},
	{[]string{"earer"}, lazy(`[Bb]earer\s+[\w.~+/-]{0,30}\d[\w.~+/-]{30,}`), "a bearer token"},
	{[]string{"@"}, lazy(`://[\w.%+-]*:([\w.%+!~$*-]{7,}\d[\w.%+!~$*-]*|[\w.%+!~$*-]*\d[\w.%+!~$*-]{7,}|[\w.%+!~$*-]{3,}\d[\w.%+!~$*-]{3,})@[\w.-]+`), "a URL with a password"},
})

var (
	// The last is the payload of the token that JWT documentation shows.
	placeholder = lazy(`(?i)x{4}|example|your|placeholder|redacted|changeme|:(my|db|the)?_?(pass(wo?r?d)?|secret|token)\d{0,4}@|eyJzdWIiOiIxMjM0NTY3ODkwI`)
	secretName  = lazy(`(?i)(api[_-]?key|secret(_?key)?|password|(^|(access|auth|api)[_-]?)token)$`)
	secretValue = lazy(`^\S*[A-Za-z0-9+=!]{16}\S*$`)
)

// leaks yields the places of the credentials of one kind. A URL's host does not make its password a placeholder.
func (p phrase) leaks(text string) (found [][]int) {
	return slices.DeleteFunc(p.pattern().FindAllStringIndex(text, -1), func(match []int) bool {
		secret, _, _ := strings.Cut(text[match[0]:match[1]], "@")
		return placeholder().MatchString(secret + "@")
	})
}

// Redact replaces what looks like a credential.
func Redact(text string) string {
	normal := withoutInvisible(text)
	redacted := normal
	for _, kind := range credentials.likely([]byte(normal)) {
		var kept strings.Builder
		end := 0
		for _, match := range kind.leaks(redacted) {
			kept.WriteString(redacted[end:match[0]] + "[redacted]")
			end = match[1]
		}
		redacted = kept.String() + redacted[end:]
	}
	if redacted == normal {
		return text
	}
	return redacted
}

// Credentials finds secrets in a definition, given as canonical text and decoded. No message repeats one, though a pointer may.
func Credentials(text string, definition map[string]any) []*icev1.Finding {
	if len(credentials.likely([]byte(withoutInvisible(text)))) == 0 && !strings.Contains(text, `"default":"`) && !strings.Contains(text, `"const":"`) {
		return nil
	}
	r := &report{}
	eachString(definition, make(place, 0, 32), func(text string, where place) {
		text = withoutInvisible(text)
		kind, likely := "", credentials.likely([]byte(text))
		if i := slices.IndexFunc(likely, func(p phrase) bool { return len(p.leaks(text)) > 0 }); i >= 0 {
			kind = likely[i].message
		} else if (where.up(0) == "default" || where.up(0) == "const") && isSecretDefault(where.up(1), text) {
			kind = "a secret argument's real value"
		}
		if kind != "" {
			r.add(high, where.pointer, "this looks like a credential ("+kind+"), which every reviewer and model would read: remove it, and revoke it")
		}
	})
	return r.sorted()
}

func isSecretDefault(argument, value string) bool {
	return secretValue().MatchString(value) && secretName().MatchString(argument) &&
		strings.ContainsAny(value, "0123456789") && !placeholder().MatchString(value)
}
