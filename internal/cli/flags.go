package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/xhit/go-str2duration/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const mayBeEmpty = "ice-may-be-empty"

// OnceFlag adds a flag that is parsed by set, and refused if given twice.
func OnceFlag(cmd *cobra.Command, name, usage string, set func(string) error) {
	cmd.Flags().Func(name, usage, func(value string) error {
		if cmd.Flags().Changed(name) {
			return errors.New("the flag may be given only once")
		}
		return set(value)
	})
}

// EnumFlag adds a flag that takes one word of an enum.
func EnumFlag[E icev1.Enum](cmd *cobra.Command, into *E, name, usage string) {
	words := icev1.Words(icev1.Values[E]())
	OnceFlag(cmd, name, usage+": "+strings.Join(words, ", "), func(word string) (err error) {
		*into, err = icev1.Parse[E](word)
		return err
	})
	CompleteFlag(cmd, name, Words(words...))
}

// EnumsFlag adds a flag that takes words of an enum, repeated or with commas. "" and "none" add nothing.
func EnumsFlag[E icev1.Enum](cmd *cobra.Command, into *[]E, name, usage string) {
	words := icev1.Words(icev1.Values[E]())
	cmd.Flags().Func(name, usage+": "+strings.Join(words, ", "), func(list string) error {
		if list == "" || strings.EqualFold(list, "none") {
			return nil
		}
		for word := range strings.SplitSeq(list, ",") {
			value, err := icev1.Parse[E](word)
			if err != nil {
				return err
			}
			if !slices.Contains(*into, value) {
				*into = append(*into, value)
			}
		}
		return nil
	})
	CompleteFlag(cmd, name, Words(words...))
}

// TTLFlag adds --ttl.
func TTLFlag(cmd *cobra.Command, into **durationpb.Duration, byDefault string) {
	DurationFlag(cmd, "ttl", "expire after this `DURATION`, such as 90d, 12h or 30m (default: "+byDefault+")",
		func(ttl time.Duration) { *into = durationpb.New(ttl) })
}

// DurationFlag adds a flag that takes a positive duration, in units up to days and weeks.
func DurationFlag(cmd *cobra.Command, name, usage string, set func(time.Duration)) {
	OnceFlag(cmd, name, usage, func(text string) error {
		duration, err := str2duration.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New("write a positive duration such as 90d, 12h or 30m")
		}
		set(duration)
		return nil
	})
	CompleteFlag(cmd, name, Completer{})
}

// Require makes flags mandatory.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		must(cmd.MarkFlagRequired(flag))
	}
}

// FreeTextFlag adds a string flag that, unlike others, may be empty.
func FreeTextFlag(cmd *cobra.Command, into *string, name, usage string) {
	cmd.Flags().StringVar(into, name, "", usage)
	must(cmd.Flags().SetAnnotation(name, mayBeEmpty, []string{"true"}))
	CompleteFlag(cmd, name, Completer{})
}

// refuseEmptyFlags keeps a script's unset variable from choosing a default, such as all tools or the current env.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		empty := flag.Value.Type() == "string" && flag.Value.String() == ""
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			empty = len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
		}
		if empty && flag.Annotations[mayBeEmpty] == nil {
			err = Usagef("--%s has an empty value", flag.Name)
		}
	})
	return err
}

// must stops on a mistake in a command's definition.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
