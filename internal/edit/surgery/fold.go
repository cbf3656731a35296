package surgery

import (
	"context"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// mostGrowth is how many more elements than it reads a node may give and still be folded, so that a broadcast does not swell the file.
const mostGrowth = 1 << 16

// Fold replaces what is computed from constants alone with its values, in bodies too, and counts the operations that went.
// Variables, random ops, gradients and whatever has a named dimension are never folded.
func Fold(ctx context.Context, checked *model.Checked) (doc *model.Document, folded int, err error) {
	f := &folding{checked: checked, fixed: map[*model.Entry]bool{}, free: checked.Document.FreeIDs()}
	f.sizing = aboveUnknownSizes(checked)
	for _, g := range checked.Document.Gradients {
		for _, ref := range g.Wrt {
			f.fixed[checked.Top.Resolve(ref.Node)] = false
		}
	}
	doc = checked.Document
	for _, scope := range scopesInsideOut(checked.Top) {
		if !f.isWithinFixed(scope) {
			if doc, err = f.foldBody(ctx, doc, scope); err != nil {
				return nil, 0, err
			}
		}
	}
	if f.count == 0 {
		return checked.Document, 0, nil
	}
	doc, err = edit.Judged(checked, doc)
	return doc, f.count, err
}

type folding struct {
	checked *model.Checked
	// fixed says of each node met so far whether it gives the same values in every run.
	fixed map[*model.Entry]bool
	// sizing has the nodes that a size which is known only at run time may depend on.
	sizing map[*model.Entry]bool
	free   func(string) string
	count  int
}

func (f *folding) isWithinFixed(scope *model.Scope) bool {
	return scope.Owner != nil && (f.isFixed(scope.Owner) || f.isWithinFixed(scope.Owner.Scope))
}

func (f *folding) isFixed(e *model.Entry) bool {
	fixed, known := f.fixed[e]
	if !known {
		// A node that has no problem is in no cycle.
		fixed = e.Err() == nil && isSteady(e) && !edit.ReadsOuterLoop(e.Node) && isWorthStoring(e) && (!f.sizing[e] || !hidesIntegers(e)) &&
			!slices.ContainsFunc(edit.Reads(e.Node), func(r model.Ref) bool {
				source := e.Scope.Resolve(r.Node)
				return source == nil || source == e || !f.isFixed(source)
			})
		f.fixed[e] = fixed
	}
	return fixed
}

func aboveUnknownSizes(checked *model.Checked) map[*model.Entry]bool {
	queue := slices.DeleteFunc(slices.Clone(checked.Entries), func(e *model.Entry) bool {
		return e.Op == nil || !slices.ContainsFunc(e.Op.Call().Outputs, func(o ops.Operand) bool { return !o.Shape.Known() })
	})
	above := map[*model.Entry]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, ref := range edit.Reads(queue[0].Node) {
			if source := queue[0].Scope.Resolve(ref.Node); source != nil && !above[source] {
				above[source], queue = true, append(queue, source)
			}
		}
	}
	return above
}

// hidesIntegers reports whether checking would know more of a node's elements if it were a constant, and so might find other types.
func hidesIntegers(e *model.Entry) bool {
	return !e.Node.Is(ops.Source) && slices.ContainsFunc(e.Op.Call().Outputs, func(o ops.Operand) bool {
		return o.Known == nil && o.Shape.Size() <= mostGrowth && ops.OperandOf(tensor.Zeros(o.DType, o.Shape...)).Known != nil
	})
}

// isSteady reports whether a node, with all in its bodies, depends on nothing but its wires.
func isSteady(e *model.Entry) bool {
	n := e.Node
	if e.Op == nil || n.Feedable() || e.Op.Call().Def.Random || inGradient(n) || len(n.Updates)+len(dimensionNames(n)) > 0 {
		return false
	}
	return !slices.ContainsFunc(e.Bodies, func(body *model.Scope) bool {
		return slices.ContainsFunc(body.Entries, func(inner *model.Entry) bool { return !isSteady(inner) })
	})
}

// isWorthStoring is false where a size is known only at run time. A constant would have another type, which a carry that grows cannot take.
func isWorthStoring(e *model.Entry) bool {
	growth := 0
	for _, output := range e.Op.Call().Outputs {
		if output.Stack > 0 || !output.Shape.Known() {
			return false
		}
		growth += output.Shape.Size()
	}
	for _, input := range e.Op.Call().Inputs {
		if input.Wired && input.Shape.Known() {
			growth -= input.Shape.Size()
		}
	}
	return e.Node.Is(ops.Source) || growth <= mostGrowth
}

// foldBody stores the fixed values that the rest of a body reads, and removes what only computed those.
func (f *folding) foldBody(ctx context.Context, doc *model.Document, scope *model.Scope) (*model.Document, error) {
	wasRead, rest := edit.Used(scope.Body), &model.Body{Outputs: results(doc, scope.Place)}
	fixed, operations := map[string]bool{}, 0
	for _, n := range doc.At(scope.Place).Nodes {
		switch fixed[n.ID] = f.isFixed(scope.Resolve(n.ID)); {
		case !fixed[n.ID]:
			rest.Nodes = append(rest.Nodes, n)
		case !n.Is(ops.Source):
			if operations++; !wasRead[n.ID] {
				rest.Outputs = append(rest.Outputs, model.Ref{Node: n.ID})
			}
		}
	}
	var targets []model.Target
	for _, ref := range edit.Captures(rest) {
		if e := scope.Resolve(ref.Node); fixed[ref.Node] && !e.Node.Is(ops.Source) {
			targets = append(targets, model.Target{Entry: e, Output: ref.Output})
		}
	}
	if len(targets) > 0 {
		values, err := evaluate(ctx, f.checked, targets)
		if err != nil {
			return nil, fmt.Errorf("the constants cannot be folded: %w", err)
		}
		doc = f.store(doc, scope.Place, targets, values)
	}
	f.count += operations
	ends := map[string]bool{}
	for _, t := range targets {
		ends[t.Entry.Node.ID] = t.Output == 0 || ends[t.Entry.Node.ID]
	}
	return sweep(doc, scope.Place, func(n *model.Node) bool { return fixed[n.ID] && wasRead[n.ID] && !ends[n.ID] }), nil
}

// evaluate uses the plain plan, which is what defines a node's result in each element type.
func evaluate(ctx context.Context, checked *model.Checked, targets []model.Target) ([]*tensor.Tensor, error) {
	part, err := edit.Cut(checked, nil, targets)
	if err != nil {
		return nil, err
	}
	var values []ops.Value
	for _, output := range part.Document.Check(model.Options{}).Outputs() {
		v, err := output.Value()
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	program, err := engine.Compile(engine.Options{Plain: true}, values...)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Run(ctx, nil)
}

// store puts a constant in place of each target. That of a first output takes over its node's id.
func (f *folding) store(doc *model.Document, place model.Place, targets []model.Target, values []*tensor.Tensor) *model.Document {
	moved, first := map[model.Ref]model.Ref{}, map[string]*model.Node{}
	var later []*model.Node
	for i, t := range targets {
		old := t.Entry.Node
		n := &model.Node{ID: old.ID, Op: "constant", Value: model.TensorLiteral(values[i]), Group: old.Group}
		n.Attrs = edit.Attrs(ops.Attrs{"dtype": ops.DType(values[i].DType()), "shape": ops.Sizes(values[i].Shape()...)})
		if t.Output < len(old.OutputNames) {
			n.OutputNames = []string{old.OutputNames[t.Output]}
		}
		if t.Output == 0 {
			n.Position, n.Watched, first[n.ID] = old.Position, old.Watched, n
			continue
		}
		n.ID = f.free(fmt.Sprintf("%s_%d", old.ID, t.Output))
		later, moved[model.Ref{Node: old.ID, Output: t.Output}] = append(later, n), model.Ref{Node: n.ID}
	}
	return edit.Reroute(doc, place, moved).Edit(place, func(b *model.Body) {
		for i, n := range b.Nodes {
			if first[n.ID] != nil {
				b.Nodes[i] = first[n.ID]
			}
		}
		b.Nodes = append(b.Nodes, later...)
	})
}
