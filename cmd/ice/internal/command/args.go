package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ice-develop/ice/internal/cli"
	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const idDigits = 64

func appArg(app *string, complete cli.Completer) cli.Arg {
	return cli.Arg{Name: "OWNER/APP", Complete: complete, Set: func(value string) error {
		*app = value
		return names.CheckApp(value)
	}}
}

func versionArg(app *string, number *int32, complete cli.Completer) cli.Arg {
	return cli.Arg{Name: "OWNER/APP@N", Complete: complete, Set: func(value string) error {
		var ok bool
		if *app, *number, ok = names.SplitVersion(value); !ok {
			return fmt.Errorf("%q is not a version: write OWNER/APP@N, such as demo/helpdesk@1", value)
		}
		return nil
	}}
}

func candidateArg(id *string) cli.Arg {
	return cli.Arg{Name: "ID", Complete: candidateIDs, Set: func(value string) error {
		*id = strings.ToLower(value)
		hex := strings.TrimPrefix(*id, "sha256:")
		if len(hex) < 4 || len(hex) > idDigits || strings.Trim(hex, "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a candidate's ID: give at least its first 4 hex digits, from `ice candidate list`", value)
		}
		return nil
	}}
}

func subjectFlag(cmd *cobra.Command, subject *string, name, usage string) {
	cli.OnceFlag(cmd, name, usage+": member:NAME, group:NAME, or role:ROLE for that role and above", func(value string) error {
		kind, who, _ := strings.Cut(value, ":")
		*subject = value
		switch {
		case kind == "role":
			role, err := icev1.Parse[icev1.Role](who)
			*subject = "role:" + icev1.Word(role)
			return err
		case who == "" || kind != "member" && kind != "group":
			return errors.New("write member:NAME, group:NAME or role:ROLE")
		default:
			return nil
		}
	})
	cli.CompleteFlag(cmd, name, subjects)
}

func memberFlag(cmd *cobra.Command, member *string, usage string) {
	cmd.Flags().StringVar(member, "member", "", usage)
	cli.CompleteFlag(cmd, "member", memberNames)
}

// toolList gathers --tool A --tool B, --tool A,B and --tool A B, where B arrives as an argument.
type toolList struct{ flagged, following []string }

func (t *toolList) arg() cli.Arg { return cli.Optional(cli.Texts("TOOL", &t.following, toolNames)) }

func (t *toolList) flag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringSliceVar(&t.flagged, "tool", nil, usage)
	cli.CompleteFlag(cmd, "tool", toolNames)
}

func (t *toolList) names() ([]string, error) {
	if len(t.flagged) == 0 && len(t.following) > 0 {
		return nil, cli.Usagef("unexpected argument %q: tools follow --tool", t.following[0])
	}
	var tools []string
	for _, list := range slices.Concat(t.flagged, t.following) {
		tools = append(tools, cli.Map(strings.Split(list, ","), strings.TrimSpace)...)
	}
	slices.Sort(tools)
	return slices.Compact(tools), nil
}
