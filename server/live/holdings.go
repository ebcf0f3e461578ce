package live

import (
	"cmp"
	"iter"
	"slices"
	"unique"

	"github.com/tidwall/btree"

	"github.com/ice-develop/ice/internal/names"
)

// Holdings are the approvals of one installation, by subject. They never change: With returns their successor.
type Holdings struct {
	bySubject btree.Map[names.Subject, *holding]
	approvals int
	textBytes int
}

// A holding is one subject's approvals, by tool and then newest first. Those of one tool all have the same limits.
type holding struct {
	subject   names.Subject
	approvals []Approval
	// textBytes counts the conditions and reasons.
	textBytes int
}

// An Approval is one form of one tool, granted on some terms. It is two pointers, as a replica holds millions.
type Approval struct {
	*Terms
	form unique.Handle[Form]
}

// Form is what was approved.
func (a Approval) Form() Form { return a.form.Value() }

func (a Approval) tool() string { return a.form.Value().Tool }

func (h *holding) of(tool string) []Approval { return leading(skipTo(h.approvals, tool), tool) }

// skipTo drops the approvals of the tools that sort before that one.
func skipTo(approvals []Approval, tool string) []Approval {
	start, _ := slices.BinarySearchFunc(approvals, tool, func(a Approval, tool string) int { return cmp.Compare(a.tool(), tool) })
	return approvals[start:]
}

// leading returns those at the start that are of the tool.
func leading(approvals []Approval, tool string) []Approval {
	end := 0
	for end < len(approvals) && approvals[end].tool() == tool {
		end++
	}
	return approvals[:end]
}

// byTool yields the approvals of each tool.
func (h *holding) byTool() iter.Seq2[string, []Approval] {
	return func(yield func(string, []Approval) bool) {
		for rest := h.approvals; len(rest) > 0; {
			tool := rest[0].tool()
			own := leading(rest, tool)
			if !yield(tool, own) {
				return
			}
			rest = rest[len(own):]
		}
	}
}

// among is byTool for some tools. Both lists are in name order, so it searches only where they part.
func (h *holding) among(tools Tools) iter.Seq2[*Tool, []Approval] {
	return func(yield func(*Tool, []Approval) bool) {
		for rest, tools := h.approvals, tools; len(rest) > 0 && len(tools) > 0; {
			switch own := leading(rest, tools[0].Name); {
			case len(own) > 0:
				if !yield(tools[0], own) {
					return
				}
				rest, tools = rest[len(own):], tools[1:]
			case rest[0].tool() < tools[0].Name:
				rest = skipTo(rest, tools[0].Name)
			default:
				next, _ := tools.search(rest[0].tool())
				tools = tools[next:]
			}
		}
	}
}

var holdsNothing = &holding{}

func (h *Holdings) of(subject names.Subject) *holding {
	held, _ := h.bySubject.Get(subject)
	return cmp.Or(held, holdsNothing)
}

// Size counts the subjects, their approvals, and the bytes of those approvals' conditions and reasons.
func (h *Holdings) Size() (subjects, approvals, textBytes int) {
	return h.bySubject.Len(), h.approvals, h.textBytes
}

// LastEvent is the audit event of the newest approval, or 0.
func (h *Holdings) LastEvent() (event int64) {
	for _, held := range h.bySubject.Values() {
		for _, a := range held.approvals {
			event = max(event, a.Event)
		}
	}
	return event
}

// Subjects yields, in order, those that hold an approval, from the given one on.
func (h *Holdings) Subjects(from names.Subject) iter.Seq[names.Subject] {
	return func(yield func(names.Subject) bool) {
		h.bySubject.Ascend(from, func(subject names.Subject, _ *holding) bool { return yield(subject) })
	}
}

// Approvals yields a subject's approvals by tool, of any form, expired or not. The slices must not be changed.
func (h *Holdings) Approvals(subject names.Subject) iter.Seq2[string, []Approval] {
	return h.of(subject).byTool()
}

// ToolsOf lists the tools of which the subject has any approval.
func (h *Holdings) ToolsOf(subject names.Subject) (tools []string) {
	for tool := range h.Approvals(subject) {
		tools = append(tools, tool)
	}
	return tools
}

// Newest returns the terms of the subject's last grant of the tool, in any form, or nil. Its other approvals of it have the same limits.
func (h *Holdings) Newest(subject names.Subject, tool string) *Terms {
	if approvals := h.of(subject).of(tool); len(approvals) > 0 {
		return approvals[0].Terms
	}
	return nil
}

// Holds reports whether the subject has an approval of the tool as it is defined, expired or not.
func (h *Holdings) Holds(subject names.Subject, tool *Tool) bool {
	return slices.ContainsFunc(h.of(subject).of(tool.Name), func(a Approval) bool { return a.Form().Consent == tool.Consent })
}

// With returns the holdings after the grants. Each replaces what its subject had on the same terms.
func (h *Holdings) With(grants []Grant) *Holdings {
	// Copy writes to its receiver, so it gets a private one: readers share the original.
	original := h.bySubject
	next := &Holdings{bySubject: *original.Copy(), approvals: h.approvals, textBytes: h.textBytes}
	bySubject := map[names.Subject][]Grant{}
	for _, grant := range grants {
		bySubject[grant.Subject] = append(bySubject[grant.Subject], grant)
	}
	for subject, grants := range bySubject {
		before := h.of(subject)
		after := &holding{subject: subject, approvals: before.with(grants)}
		if before.textBytes > 0 || slices.ContainsFunc(grants, func(grant Grant) bool { return grant.textBytes() > 0 }) {
			after.textBytes = countText(after.approvals)
		}
		next.textBytes += after.textBytes - before.textBytes
		next.approvals += len(after.approvals) - len(before.approvals)
		if len(after.approvals) == 0 {
			next.bySubject.Delete(subject)
		} else {
			next.bySubject.Set(subject, after)
		}
	}
	return next
}

func (t *Terms) textBytes() int { return len(t.Condition.JSON()) + len(t.Reason) }

func countText(approvals []Approval) (bytes int) {
	counted := map[*Terms]bool{}
	for _, a := range approvals {
		if !counted[a.Terms] {
			counted[a.Terms], bytes = true, bytes+a.textBytes()
		}
	}
	return bytes
}

func (h *holding) with(grants []Grant) []Approval {
	replaced, added := make(map[termsKey]bool, len(grants)), 0
	for _, grant := range grants {
		replaced[grant.key()] = true
		added += len(grant.Forms)
	}
	approvals := make([]Approval, 0, len(h.approvals)+added)
	var last *Terms
	var stays bool
	for _, a := range h.approvals {
		// Neighbours mostly share their terms.
		if a.Terms != last {
			last, stays = a.Terms, !replaced[a.key()]
		}
		if stays {
			approvals = append(approvals, a)
		}
	}
	for _, grant := range grants {
		terms := new(grant.Terms)
		for _, form := range grant.Forms {
			approvals = append(approvals, Approval{terms, unique.Make(form)})
		}
	}
	slices.SortFunc(approvals, func(a, b Approval) int {
		if byTool := cmp.Compare(a.tool(), b.tool()); byTool != 0 {
			return byTool
		}
		return cmp.Or(cmp.Compare(b.Event, a.Event), cmp.Compare(b.Version, a.Version))
	})
	return approvals
}
