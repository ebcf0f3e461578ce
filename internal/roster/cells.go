package roster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// What a spreadsheet leaves in a column that is nobody's name: a total, a remark, a formula or its error, a mail header's form.
var notAName = regexp.MustCompile(`(?i)^((grand |sub)?totals?\b[^@]*$|(exported|generated) |[#=\x60]|mailto:)|<.*@`)

func parseName(title, cell string) (string, error) {
	// A title row such as "User (all)" can pass for the header, and the true header then for a person.
	header := slices.Contains(nameTitles, plain(title)) && slices.Contains(loginTitles, plain(cell))
	if header || notAName.MatchString(cell) {
		return "", fmt.Errorf("%.80q does not look like a member's name: correct or delete the row, or give --name-column", cell)
	}
	return names.Fold(cell), names.CheckSubject("member", cell)
}

func parseRole(_, cell string) (icev1.Role, error) {
	if cell == "" {
		return icev1.Role_ROLE_UNSPECIFIED, nil
	}
	role, err := icev1.Parse[icev1.Role](names.Cut(cell, 80))
	if err != nil {
		return role, fmt.Errorf("%w; if these are not ICE's roles, add --role-column none", err)
	}
	return role, nil
}

var (
	// Someone who has trouble with a password, or has yet to choose one, has not left.
	activeWords   = strings.Fields(`active enabled provisioned pendinguseraction recovery passwordreset passwordexpired lockedout`)
	inactiveWords = strings.Fields(`inactive disabled suspended deactivated deprovisioned archived deleted terminated blocked staged`)
	yesWords      = strings.Fields(`true yes y 1`)
	noWords       = strings.Fields(`false no n 0`)
)

func parseInactive(title, cell string) (bool, error) {
	word, title := plain(cell), plain(title)
	yes, no := slices.Contains(yesWords, strings.ToLower(cell)), slices.Contains(noWords, strings.ToLower(cell))
	switch {
	case slices.Contains(activeWords, word):
		return false, nil
	case slices.Contains(inactiveWords, word):
		return true, nil
	case (yes || no) && slices.Contains(enabledTitles, title):
		return no, nil
	case (yes || no) && slices.Contains(disabledTitles, title):
		return yes, nil
	}
	return false, fmt.Errorf("%.80q does not say whether the person is active: write active or inactive, or add --status-column none", cell)
}

// groupSeparator finds the one mark that parts groups throughout the file. It is empty if a cell is one group.
func groupSeparator(f field, body []row, chosen string) (found string, err error) {
	if chosen != "" {
		return strings.TrimPrefix(chosen, None), nil
	}
	for _, r := range body {
		cell := f.cell(r)
		for _, mark := range []string{";", "|", "\n", ","} {
			if !strings.Contains(cell, mark) {
				continue
			}
			// A comma is also part of names: of "Sales, EMEA" under a singular title, of LDAP's and of a JSON list.
			inName := mark == "," && (slices.Contains(oneGroupTitles, plain(f.columns[0].title)) || strings.ContainsAny(cell, `="[`))
			if inName || found != "" && found != mark {
				return "", fmt.Errorf("line %d: %q in %.80q may part groups or belong to a name: add --group-separator with the mark, or with none", r.line, mark, cell)
			}
			found = mark
		}
	}
	return found, nil
}

func splitGroups(cell, separator string) (groups []string, err error) {
	parts := []string{cell}
	if separator != "" {
		parts = strings.Split(cell, separator)
	}
	for _, part := range parts {
		// A dash is how a table shows an empty cell.
		if part = strings.TrimSpace(part); part != "" && part != "-" {
			if err := names.CheckSubject("group", part); err != nil {
				return nil, err
			}
			groups = append(groups, part)
		}
	}
	return groups, nil
}
