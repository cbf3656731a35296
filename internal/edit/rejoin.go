package edit

import (
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// DeleteAndRejoin removes nodes of a checked body, and wires what each fed to what fed it.
func DeleteAndRejoin(scope *model.Scope, doc *model.Document, ids ...string) *model.Document {
	gone := SetOf(ids)
	joined, sources := map[model.Ref]model.Ref{}, map[string]bool{}
	join := func(r model.Ref) model.Ref {
		to := model.Ref{Node: r.Node, Output: r.Output}
		var passed []model.Ref
		for gone[to.Node] {
			if known, ok := joined[to]; ok {
				to = known
				break
			}
			joined[to], passed = model.Ref{}, append(passed, to) // zero for now, which ends a cycle
			to = passesOn(scope.Resolve(to.Node), to.Output)
		}
		for _, ref := range passed {
			joined[ref], sources[to.Node] = to, true
		}
		if to.Node != "" {
			r.Node, r.Output = to.Node, to.Output
		}
		return r
	}
	edited := unhide(doc, scope.Place, sources, func(owner *model.Node) (captures bool) {
		for _, ref := range Captures(owner.Bodies...) {
			captures = join(ref) != ref || captures
		}
		return captures && !gone[owner.ID]
	}).Edit(scope.Place, func(b *model.Body) {
		if scope.Owner == nil {
			for i, ref := range b.Outputs {
				b.Outputs[i] = keepingLabel(ref, join)
			}
		}
		Redirect(b, join)
	})
	if scope.Owner == nil {
		edited.Gradients = redirectGradients(doc.Gradients, join)
	}
	return Delete(edited, scope.Place, ids...)
}

// passesOn returns the input that best stands for an output of e, which may be nil: data
// before a weight, and then one of the same type. It is zero if the node has no such input.
func passesOn(e *model.Entry, output int) (best model.Ref) {
	if e == nil {
		return best
	}
	inputs := e.Node.Inputs
	if port := FirstResultPort(e.Node) + output; e.Node.Is(ops.Loop|ops.Branch) && output >= 0 && port < len(inputs) {
		return model.Ref{Node: inputs[port].Node, Output: inputs[port].Output}
	}
	def, _ := ops.Lookup(e.Node.Op) // an unknown op has plain inputs
	highest := -1
	for i, ref := range inputs {
		source := e.Scope.Resolve(ref.Node)
		if source == nil || def != nil && def.SetsAttr(i) {
			continue
		}
		score := 0
		if source.Node.Value == nil {
			score += 2
		}
		if e.Op != nil && source.Op != nil && source.Output(ref.Output).Type().Fits(e.Output(output).Type()) {
			score++
		}
		if score > highest {
			best, highest = model.Ref{Node: ref.Node, Output: ref.Output}, score
		}
	}
	return best
}

// FirstResultPort returns the input that goes with the first output of a loop or a case: its first start or fallback.
func FirstResultPort(n *model.Node) int {
	if n.Is(ops.Branch) {
		return 1
	}
	return 0
}
