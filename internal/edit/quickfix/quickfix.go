// Package quickfix proposes edits that mend a problem. It guesses freely, and
// offers only what a check of the edited document bears out.
package quickfix

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Fix is one edit.
type Fix struct {
	// Label words it for a button and for Undo, as in "Change bias to shape [10]".
	Label string
	// Caveat says what else it does, such as to a stored value, or is empty.
	Caveat string
	// Document is the edited document. A node that was added has no position yet.
	Document *model.Document

	// kind is shared by fixes of which only the first that works is offered.
	kind string
}

const (
	mostOffered = 4
	// mostTried bounds the checks for one problem, each of which may reach the whole graph.
	mostTried = 24
)

// For returns the fixes for one of checked's problems, best first. Each leaves
// its node without a problem, and gives none to a forward node that had none.
func For(checked *model.Checked, problem *model.Problem) (fixes []Fix) {
	offered, tried := map[string]bool{}, 0
	for fix := range proposals(checked, problem, offered) {
		if offered[fix.kind] {
			continue
		}
		if mends(checked, checked.After(fix.Document), problem) {
			fixes, offered[fix.kind] = append(fixes, fix), true
		}
		if tried++; tried == mostTried || len(fixes) == mostOffered {
			break
		}
	}
	return fixes
}

func proposals(checked *model.Checked, problem *model.Problem, offered map[string]bool) iter.Seq[Fix] {
	e := problem.Entry
	switch {
	case e == nil:
		return slices.Values(respeltOutputs(checked, problem))
	case e.Stale:
		return slices.Values([]Fix{})
	case !ops.Registered(e.Node.Op):
		return slices.Values(respeltOps(checked.Document, e))
	}
	if spelling := slices.Concat(respeltAttrs(checked.Document, e), respeltInputs(checked.Document, e)); len(spelling) > 0 {
		return slices.Values(spelling)
	}
	if len(e.Node.Inputs) == 0 {
		return slices.Values(ownShape(checked, e))
	}
	return adaptations(checked, problem, offered)
}

func mends(before, after *model.Checked, problem *model.Problem) bool {
	for _, p := range after.Problems {
		if p.Entry == nil || problem.Entry == nil {
			if p.Error() == problem.Error() {
				return false
			}
			continue
		}
		old := before.At(p.Entry.Scope.Place).Resolve(p.ID)
		switch {
		case old == problem.Entry:
			// Of several misspelt inputs, each is a problem of its own.
			if p.Port == problem.Port || !isMissing(p) || !isMissing(problem) {
				return false
			}
		case old == nil || old.Cause == nil && !p.Entry.Stale:
			return false
		}
	}
	return true
}

func isMissing(p *model.Problem) bool {
	inputs := p.Entry.Node.Inputs
	return p.Port >= 0 && p.Port < len(inputs) && inputs[p.Port].Node != "" && p.Entry.Scope.Resolve(inputs[p.Port].Node) == nil
}

func changed(doc *model.Document, e *model.Entry, change func(*model.Node)) *model.Document {
	return edit.Change(doc, e.Scope.Place, change, e.Node.ID)
}

func respeltOps(doc *model.Document, e *model.Entry) (fixes []Fix) {
	var names, meant []string
	for _, def := range ops.Defs() {
		names = append(names, def.Name)
		if slices.ContainsFunc(append([]string{def.Name}, def.Aliases...),
			func(name string) bool { return strings.EqualFold(name, e.Node.Op) }) {
			meant = append(meant, def.Name)
		}
	}
	// An operator that came from a model is spelt as it should be, and one with a like name does something else.
	if origin := e.Node.Origin; origin != nil && origin.Operator != "" {
		return nil
	}
	for _, op := range append(meant, nearest(e.Node.Op, names)...) {
		fixes = append(fixes, Fix{
			Label: "Change the op to " + op, kind: "op", Document: changed(doc, e, func(n *model.Node) { n.Op, n.Types = op, nil }),
		})
	}
	return fixes
}

func respeltAttrs(doc *model.Document, e *model.Entry) (fixes []Fix) {
	def, _ := ops.Lookup(e.Node.Op) // it is registered
	var unset []string
	for _, attr := range def.Attrs {
		if e.Node.Attrs[attr.Name] == nil {
			unset = append(unset, attr.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Node.Attrs)) {
		if _, err := def.Attr(name); err == nil {
			continue
		}
		if near := humanize.Nearest(name, unset); near != "" {
			fixes = append(fixes, Fix{Label: fmt.Sprintf("Rename the attribute %s to %s", name, near),
				kind: name, Document: changed(doc, e, func(n *model.Node) {
					n.Attrs[near] = n.Attrs[name]
					delete(n.Attrs, name)
				})})
		}
	}
	return fixes
}

func respeltInputs(doc *model.Document, e *model.Entry) []Fix {
	for _, site := range sitesOf(e) {
		if ref := site.source(); ref.Node != "" && site.scope.Resolve(ref.Node) == nil {
			return respeltID(doc, site.scope, ref.Node, e.Node.ID)
		}
	}
	return nil
}

func respeltOutputs(checked *model.Checked, problem *model.Problem) (fixes []Fix) {
	for _, ref := range checked.Document.Outputs {
		if ref.Label() == problem.ID && checked.Top.Resolve(ref.Node) == nil {
			fixes = append(fixes, respeltID(checked.Document, checked.Top, ref.Node, "")...)
		}
	}
	return fixes
}

func respeltID(doc *model.Document, scope *model.Scope, typed, except string) (fixes []Fix) {
	for _, id := range nearestIDs(scope, typed, except) {
		respelt := doc.Edit(scope.Place, func(b *model.Body) { edit.Redirect(b, edit.Renaming(typed, id)) })
		fixes = append(fixes, Fix{Label: fmt.Sprintf("Use %s for %s", id, typed), kind: typed, Document: respelt})
	}
	return fixes
}

func nearestIDs(scope *model.Scope, typed, except string) []string {
	var ids []string
	for ; ; scope = scope.Owner.Scope {
		for _, e := range scope.Entries {
			if e.Node.ID != except {
				ids = append(ids, e.Node.ID)
			}
		}
		if scope.Owner == nil {
			return nearest(typed, ids)
		}
	}
}

// nearest returns a few of the names, which it changes, since the nearest of all may not fit.
func nearest(typed string, names []string) (found []string) {
	const most = 3
	for len(found) < most {
		near := humanize.Nearest(typed, names)
		if near == "" {
			break
		}
		found, names = append(found, near), slices.DeleteFunc(names, func(name string) bool { return name == near })
	}
	// Letters that were swapped count as two edits, but are the likeliest slip.
	letters := func(name string) []rune { return slices.Sorted(slices.Values([]rune(name))) }
	if i := slices.IndexFunc(found, func(name string) bool { return slices.Equal(letters(name), letters(typed)) }); i > 0 {
		found[0], found[i] = found[i], found[0]
	}
	return found
}
