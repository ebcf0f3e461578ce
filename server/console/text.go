package console

import (
	"html/template"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/catalog/drift"
	"github.com/ice-develop/ice/internal/connect"
	"github.com/ice-develop/ice/internal/grantwords"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/visible"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

var functions = template.FuncMap{
	"show": show, "sentence": sentence, "when": when, "short": names.ShortID, "cut": names.Cut, "some": names.Some,
	"join": strings.Join, "split": strings.SplitN,
	"count":      func(n any, noun string) string { return names.Count(reflect.ValueOf(n).Int(), noun) },
	"list":       func(items ...any) []any { return items },
	"spaced":     func(word string) string { return strings.ReplaceAll(word, "_", " ") },
	"closedGate": closedGateName,
	"appURL":     appURL, "versionURL": versionURL, "read": readTool, "readChanges": readChanges,

	"role": icev1.Word[icev1.Role], "duties": icev1.Words[icev1.Duty], "env": icev1.Word[icev1.Env], "envs": icev1.Words[icev1.Env],
	"mode": icev1.Word[icev1.Mode], "gate": icev1.Word[icev1.Gate], "keyKind": icev1.Word[icev1.KeyKind],
	"severity": icev1.Word[icev1.Severity], "diffKind": icev1.Word[icev1.DiffKind],
	"members": grantwords.Members, "verdict": grantwords.Verdict, "share": grantwords.Share, "leftOut": grantwords.LeftOut, "floor": grantwords.Floor, "expiryChange": grantwords.ExpiryChange,
	"access": grantwords.Access, "day": day, "lastUse": func(grant *icev1.ReviewedGrant) string { return grantwords.LastUse(grant, when) },
	"effect":       catalog.EffectPhrase,
	"webhookState": icev1.Word[icev1.WebhookState], "webhookFormat": icev1.Word[icev1.WebhookFormat],
	"requestState": icev1.Word[icev1.RequestState], "lifetime": names.Lifetime,
	"driftPhrase": drift.Phrase, "authPhrase": func(auth string) string { return catalog.Auth(auth).Phrase() },
	"header":          func(auth string) string { return catalog.Auth(auth).Header() },
	"connectionState": icev1.Word[icev1.ConnectionState], "unconnected": connect.Explain, "credentialKind": connect.KindOf, "missing": connect.Missing,
	"outcome": icev1.Word[icev1.CallOutcome], "failure": icev1.Word[icev1.FailureKind], "keyState": icev1.Word[icev1.KeyState], "instant": instant,
	"keyReach":     connect.Reach,
	"accessAction": icev1.Word[icev1.AccessAction], "applied": grantwords.Applied, "cautions": grantwords.Cautions,
	"changedVersion": grantwords.ChangedVersion, "changedTerms": grantwords.ChangedTerms,
	"candidateState": icev1.Word[icev1.CandidateState],
}

// show escapes text, and marks the characters that would hide in it. Only it and showWords make HTML.
func show(text string) template.HTML {
	var html strings.Builder
	for text != "" {
		var plain, secret string
		plain, text = cutAt(text, hides)
		secret, text = cutAt(text, func(r rune) bool { return !hides(r) })
		html.WriteString(template.HTMLEscapeString(plain))
		if secret != "" {
			html.WriteString(`<mark title="Hidden characters">` + template.HTMLEscapeString(visible.Text(strings.Map(untag, secret))) + `</mark>`)
		}
	}
	return template.HTML(html.String())
}

func hides(r rune) bool { return r != '\n' && r != '\t' && visible.IsHidden(r) }

// untag gives the ASCII character that a model reads in a Unicode tag.
func untag(r rune) rune {
	const tags = 0xE0000
	if r >= tags+' ' && r <= tags+'~' {
		return r - tags
	}
	return r
}

func cutAt(text string, at func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(text, at); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

var openers = strings.Fields("a an ask for name no nothing only tenant the there this tick too you your")

// sentence gives an error message its capital and full stop, unless it starts with what may be a name.
func sentence(message string) string {
	first, _, _ := strings.Cut(message, " ")
	if slices.Contains(openers, first) {
		initial, size := utf8.DecodeRuneInString(message)
		message = string(unicode.ToUpper(initial)) + message[size:]
	}
	return strings.TrimSuffix(message, ".") + "."
}

func when(t *timestamppb.Timestamp) string {
	if t == nil {
		return "never"
	}
	return t.AsTime().Format("2 Jan 2006, 15:04 UTC")
}

func day(t *timestamppb.Timestamp) string { return t.AsTime().Format("2 Jan 2006") }

// instant is a time to the second, for a log.
func instant(t *timestamppb.Timestamp) string { return t.AsTime().Format("2 Jan 2006, 15:04:05") }
