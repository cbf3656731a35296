package edit

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// WrapInLoop moves nodes into the body of a new loop of one pass, so that results stay as they
// were, apart from random draws, and returns the loop's id. Each of their results is carried back
// into the first input of its type, a constant or weight last. Variables and constants stay
// outside, and are captured.
func WrapInLoop(scope *model.Scope, doc *model.Document, ids ...string) (*model.Document, string, error) {
	w, err := newWrapping(scope, doc, SetOf(ids))
	if err != nil {
		return nil, "", err
	}
	free := doc.FreeIDs()
	loop := &model.Node{ID: free("loop"), Op: "while", Position: w.inside[0].Position, Bodies: []*model.Body{countedBody(free, 1)}}
	intoBody, outOfLoop := map[model.Ref]model.Ref{}, map[model.Ref]model.Ref{}
	added := []*model.Node{loop}
	names := sync.OnceValue(func() dimensionNames { return probeDimensions(doc, scope.Place) })
	for i, result := range w.results {
		carry, t := addCarry(loop, free), w.typeOf(result)
		outOfLoop[result], loop.Bodies[0].Outputs[i] = model.Ref{Node: loop.ID, Output: i}, result
		if k := slices.IndexFunc(w.inputs, func(r model.Ref) bool { return w.typeOf(r).Fits(t) }); k >= 0 {
			loop.Inputs[i], intoBody[w.inputs[k]] = w.inputs[k], carry
			w.inputs = slices.Delete(w.inputs, k, k+1)
			continue
		}
		if t.Stack > 0 || !t.Shape.Known() {
			return nil, "", fmt.Errorf("nothing that goes into the selection has the type of %q, to start its carry", result.Node)
		}
		start := &model.Node{ID: free("start"), Op: "constant", Value: number(0), Attrs: attrs(ops.Attrs{"dtype": ops.DType(t.DType), "shape": names().of(result, t.Shape)})}
		loop.Inputs[i], added = model.Ref{Node: start.ID}, append(added, start)
	}
	for _, n := range w.inside {
		n = redirected(n, replacing(intoBody)).Clone()
		n.Position = nil
		loop.Bodies[0].Nodes = append(loop.Bodies[0].Nodes, n)
	}
	wrapped := doc.Edit(scope.Place, func(b *model.Body) {
		if scope.Owner == nil {
			if len(b.Outputs) == 0 {
				b.Outputs = unused(b.Nodes) // outputs by default, which would lose their names
			}
			for i, ref := range b.Outputs {
				b.Outputs[i] = keepingLabel(ref, replacing(outOfLoop))
			}
		}
		b.Nodes = slices.DeleteFunc(b.Nodes, func(n *model.Node) bool { return w.chosen[n.ID] })
		Redirect(b, replacing(outOfLoop))
		b.Nodes = append(b.Nodes, added...)
	})
	if scope.Owner == nil {
		wrapped.Gradients = redirectGradients(doc.Gradients, replacing(outOfLoop))
	}
	return wrapped, loop.ID, nil
}

func replacing(table map[model.Ref]model.Ref) func(model.Ref) model.Ref {
	return func(r model.Ref) model.Ref {
		if to, ok := table[model.Ref{Node: r.Node, Output: r.Output}]; ok {
			r.Node, r.Output = to.Node, to.Output
		}
		return r
	}
}

// wrapping is a set of nodes, with the values that cross its edge.
type wrapping struct {
	scope           *model.Scope
	chosen          map[string]bool
	inside          []*model.Node
	inputs, results []model.Ref
}

func newWrapping(scope *model.Scope, doc *model.Document, chosen map[string]bool) (*wrapping, error) {
	w := &wrapping{scope: scope, chosen: chosen}
	var outside []*model.Node
	for _, e := range scope.Entries {
		switch n := e.Node; {
		case !chosen[n.ID] || isSource(n) || isLoopState(n):
			delete(chosen, n.ID)
			outside = append(outside, n)
		default:
			if err := verifyMovable(e, false); err != nil {
				return nil, err
			}
			w.inside = append(w.inside, n)
		}
	}
	if len(w.inside) == 0 {
		return nil, errors.New("select the operations that the loop should repeat")
	}
	w.inputs = Captures(&model.Body{Nodes: w.inside})
	slices.SortStableFunc(w.inputs, func(a, b model.Ref) int { return w.fixedness(a) - w.fixedness(b) })
	rest := &model.Body{Nodes: outside, Outputs: slices.Clone(scope.Body.Outputs), Condition: scope.Body.Condition}
	for _, g := range doc.Gradients {
		if scope.Owner == nil {
			rest.Outputs = append(append(rest.Outputs, g.Of), g.Wrt...)
		}
	}
	rest.Outputs = append(rest.Outputs, unused(scope.Body.Nodes)...)
	w.results = slices.DeleteFunc(Captures(rest), func(r model.Ref) bool {
		return !chosen[r.Node] || scope.Resolve(r.Node).Op.Output(r.Output).Err() != nil
	})
	return w, w.verifyUnbroken()
}

// verifyMovable refuses a node that would mean something else in a new loop.
// inLoop says that a loop among the selected nodes lies around it.
func verifyMovable(e *model.Entry, inLoop bool) error {
	switch n := e.Node; {
	case e.Cause != nil:
		return fmt.Errorf("mend this first: %w", e.Cause)
	case inGradient(n):
		return fmt.Errorf("%q is part of a gradient: wrap the forward nodes, and derive it again", n.ID)
	case !inLoop && isLoopState(n):
		return fmt.Errorf("%q would read the new loop and not its own: move it out of the branch first", e.Title())
	}
	for _, body := range e.Bodies {
		for _, inner := range body.Entries {
			if err := verifyMovable(inner, inLoop || e.Node.Op == "while"); err != nil {
				return err
			}
		}
	}
	return nil
}

// fixedness is 1 for a value that is not meant to change from pass to pass.
func (w *wrapping) fixedness(r model.Ref) int {
	if n := w.scope.Resolve(r.Node).Op; n.Op() == "constant" || n.Op() == "variable" && n.Call().Bool("trainable") {
		return 1
	}
	return 0
}

// unused returns the nodes that none of the others reads.
func unused(nodes []*model.Node) (refs []model.Ref) {
	used := map[string]bool{}
	for _, n := range nodes {
		for _, ref := range slices.Concat(n.Inputs, Captures(n.Bodies...)) {
			used[ref.Node] = true
		}
	}
	for _, n := range nodes {
		if !used[n.ID] {
			refs = append(refs, model.Ref{Node: n.ID})
		}
	}
	return refs
}

// verifyUnbroken refuses a set that a value leaves and comes back to, which would make a cycle.
func (w *wrapping) verifyUnbroken() error {
	selected, seen := map[*ops.Node]bool{}, map[*ops.Node]bool{}
	for _, n := range w.inside {
		selected[w.scope.Resolve(n.ID).Op] = true
	}
	for _, input := range w.inputs {
		root := w.scope.Resolve(input.Node).Op.Output(0)
		for _, n := range ops.SortWithin([]ops.Value{root}, func(n *ops.Node) bool { return !seen[n] }) {
			if seen[n] = true; selected[n] {
				return fmt.Errorf("%q lies between selected nodes: select it too", input.Node)
			}
		}
	}
	return nil
}

func (w *wrapping) typeOf(r model.Ref) ops.Type {
	return w.scope.Resolve(r.Node).Op.Output(r.Output).Type()
}
