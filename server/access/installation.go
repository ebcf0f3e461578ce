package access

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/tidwall/btree"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/storage/postgres"
)

// Installation is a pin with its approvals.
type Installation struct {
	*postgres.Installation
	holdings btree.Map[postgres.Subject, *holding]
}

// A holding is one subject's approvals in one installation, sorted by tool.
type holding struct {
	subject   postgres.Subject
	approvals []approval
}

// An approval is kept small, and its form shared, as a replica holds millions.
type approval struct {
	form  unique.Handle[form]
	grant int64
	// expiry is in Unix microseconds, or 0 for none.
	expiry int64
	// version is the one that the grant named.
	version int32
}

// A form is a tool with one definition.
type form struct {
	tool    string
	consent catalog.Consent
}

func (a approval) tool() string { return a.form.Value().tool }

func (a approval) expired(now time.Time) bool { return a.expiry != 0 && now.UnixMicro() >= a.expiry }

func (h *holding) of(tool string) []approval {
	start, _ := slices.BinarySearchFunc(h.approvals, tool, func(a approval, tool string) int { return cmp.Compare(a.tool(), tool) })
	end := start
	for end < len(h.approvals) && h.approvals[end].tool() == tool {
		end++
	}
	return h.approvals[start:end]
}

// ToolsOf lists the tools of which the subject has an approval, of any form, expired or not.
func (i *Installation) ToolsOf(subject postgres.Subject) []string {
	var tools []string
	if held, ok := i.holdings.Get(subject); ok {
		for _, a := range held.approvals {
			tools = append(tools, a.tool())
		}
	}
	return slices.Compact(tools)
}

// with returns the installation after these changes to one subject's approvals.
func (i *Installation) with(subject postgres.Subject, rows []*postgres.Approval) *Installation {
	var approvals []approval
	changed := make(map[unique.Handle[form]]bool, len(rows))
	for _, row := range rows {
		a := approval{form: unique.Make(form{row.Tool, row.Consent}), grant: row.GrantEvent, version: row.Version}
		if !row.ExpiresAt.IsZero() {
			a.expiry = row.ExpiresAt.UnixMicro()
		}
		if changed[a.form] = true; !row.Ended {
			approvals = append(approvals, a)
		}
	}
	if before, ok := i.holdings.Get(subject); ok {
		for _, a := range before.approvals {
			if !changed[a.form] {
				approvals = append(approvals, a)
			}
		}
	}
	slices.SortFunc(approvals, func(a, b approval) int {
		return cmp.Or(cmp.Compare(a.tool(), b.tool()), cmp.Compare(b.grant, a.grant))
	})
	next := &Installation{Installation: i.Installation, holdings: fork(i.holdings)}
	put(&next.holdings, subject, &holding{subject, slices.Clone(approvals)}, len(approvals) == 0)
	return next
}

// Tools are a candidate's, in name order.
type Tools []*postgres.Tool

// Find returns nil for an unknown name.
func (tools Tools) Find(name string) *postgres.Tool {
	if i, found := tools.search(name); found {
		return tools[i]
	}
	return nil
}

// After returns the tools whose names sort after the given one.
func (tools Tools) After(name string) Tools {
	i, found := tools.search(name)
	if found {
		i++
	}
	return tools[i:]
}

func (tools Tools) search(name string) (int, bool) {
	return slices.BinarySearchFunc(tools, name, func(t *postgres.Tool, name string) int { return cmp.Compare(t.Name, name) })
}
