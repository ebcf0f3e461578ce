package roster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ice-develop/ice/internal/names"
)

// None, as an option, means that there is no such column or separator.
const None = "none"

// Options settle what a file leaves open. Each may be empty.
type Options struct {
	// These are the titles of columns.
	Name, Role, Groups, Status string
	GroupSeparator             string
}

// The usual titles, as plain gives them.
var (
	loginTitles = strings.Fields(`email emailaddress emailaddresses emails mail primaryemail workemail useremail memberemail
		login userlogin username userprincipalname upn`)
	// Beside a login, these hold a name for display.
	nameTitles     = strings.Fields(`name member membername user`)
	roleTitles     = strings.Fields(`role roles icerole userrole`)
	oneGroupTitles = strings.Fields(`group groupname groupdisplayname groupemail`)
	groupTitles    = append(strings.Fields(`groups groupnames memberof icegroups usergroups`), oneGroupTitles...)
	enabledTitles  = strings.Fields(`status userstatus accountstatus enabled accountenabled isenabled active isactive`)
	disabledTitles = strings.Fields(`disabled accountdisabled suspended issuspended inactive deactivated blocked blocksignin blockcredential`)
)

// plain drops case, punctuation and a trailing note: "Email Address [Required]" is "emailaddress".
func plain(text string) string {
	if note := strings.IndexAny(text, "[("); note > 0 {
		text = text[:note]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, names.Fold(text))
}

// A field is one fact about a person, with the columns that claim to hold it.
type field struct {
	what, chosen string
	columns      []column
}

type column struct {
	index int
	title string
}

type layout struct{ name, role, groups, status field }

func (l *layout) fields() []field { return []field{l.name, l.role, l.groups, l.status} }

func (o Options) layout(titles []string) *layout {
	find := func(what, chosen string, usual []string) field {
		f := field{what: what, chosen: chosen}
		for i, title := range titles {
			if chosen == "" && slices.Contains(usual, plain(title)) || chosen != "" && chosen != None && names.Fold(chosen) == names.Fold(title) {
				f.columns = append(f.columns, column{i, title})
			}
		}
		return f
	}
	l := &layout{
		name: find("name", o.Name, loginTitles), role: find("role", o.Role, roleTitles), groups: find("groups", o.Groups, groupTitles),
		status: find("status", o.Status, slices.Concat(enabledTitles, disabledTitles)),
	}
	if len(l.name.columns) == 0 {
		l.name = find("name", o.Name, nameTitles)
	}
	return l
}

// recognized counts the fields that a row would have as the header. Without a name it has none.
func (o Options) recognized(titles []string) (count int) {
	l := o.layout(titles)
	for _, f := range l.fields() {
		if len(l.name.columns) > 0 && len(f.columns) > 0 {
			count++
		}
	}
	return count
}

func (o Options) noHeader() error {
	if o.Name != "" {
		return fmt.Errorf("no column is titled %q: check --name-column", o.Name)
	}
	return errors.New("no header row has a column such as Email, Login or Name: add one, or give its title with --name-column")
}

// read returns what the field's columns say in a row, provided that they agree.
func read[T comparable](f field, r row, parse func(title, cell string) (T, error)) (value T, err error) {
	for i, c := range f.columns {
		next, err := parse(c.title, r.cells[c.index])
		if err != nil {
			return value, fmt.Errorf("column %q: %w", c.title, err)
		}
		if first := f.columns[0]; i > 0 && next != value {
			return value, fmt.Errorf("columns %q and %q differ (%.80q and %.80q): choose one with --%s-column",
				first.title, c.title, r.cells[first.index], r.cells[c.index], f.what)
		}
		value = next
	}
	return value, nil
}

// cell is the field's text in a row, or empty if the file has no such column.
func (f field) cell(r row) string {
	if len(f.columns) == 0 {
		return ""
	}
	return r.cells[f.columns[0].index]
}
