package edit

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Wrapping is a set of nodes that can move into a new loop, with the values that cross its edge.
type Wrapping struct {
	// Results are the values that leave. Each becomes an output of the loop.
	Results []model.Ref

	doc    *model.Document
	scope  *model.Scope
	chosen map[string]bool
	inside []*model.Node
	inputs []model.Ref
	// constants are the inputs that are constants which nothing else reads, each with whether it was selected.
	constants map[string]bool
}

// Carries gives, for each result that is carried, the input that it replaces from the second pass on.
type Carries map[model.Ref]model.Ref

// Choices lists the inputs that a result can be carried into: those of its type, but for the selected constants.
func (w *Wrapping) Choices(result model.Ref) []model.Ref {
	return slices.DeleteFunc(slices.Clone(w.inputs), func(r model.Ref) bool {
		return w.constants[r.Node] || !w.typeOf(r).Fits(w.typeOf(result))
	})
}

// Proposal carries each result into a variable that it is computed from, where there is one.
// A trainable one is proposed only if no computed value could be carried in its place, since it is then likely to be a weight.
func (w *Wrapping) Proposal() Carries {
	carries, taken := Carries{}, map[model.Ref]bool{}
	for _, result := range w.Results {
		var plain, trainable, computed []model.Ref
		read := w.readBy(result)
		for _, input := range w.Choices(result) {
			switch n := w.scope.Resolve(input.Node).Op; {
			case taken[input] || !read[n] || n.Op() == "constant":
			case n.Op() != "variable":
				computed = append(computed, input)
			case n.Call().Bool("trainable"):
				trainable = append(trainable, input)
			default:
				plain = append(plain, input)
			}
		}
		if len(computed) == 0 {
			plain = append(plain, trainable...)
		}
		if len(plain) > 0 {
			carries[result], taken[plain[0]] = plain[0], true
		}
	}
	return carries
}

// readBy returns the nodes that the selection reads on its way to a result.
func (w *Wrapping) readBy(result model.Ref) map[*ops.Node]bool {
	read, selected := map[*ops.Node]bool{}, w.selected()
	ops.SortWithin([]ops.Value{w.scope.Resolve(result.Node).Op.Output(0)}, func(n *ops.Node) bool {
		read[n] = true
		return selected[n]
	})
	return read
}

func (w *Wrapping) selected() map[*ops.Node]bool {
	selected := map[*ops.Node]bool{}
	for _, n := range w.inside {
		selected[w.scope.Resolve(n.ID).Op] = true
	}
	return selected
}

// Wrap returns the document with the nodes in the body of a new loop, and that loop's id. With one pass, results stay as
// they were, apart from random draws. Variables stay outside, and so do constants that are carried or read outside.
func (w *Wrapping) Wrap(carries Carries, passes int) (*model.Document, string, error) {
	if passes < 1 {
		return nil, "", errors.New("the loop needs at least one pass")
	}
	doc, scope, free := w.doc, w.scope, w.doc.FreeIDs()
	loop := &model.Node{ID: free("loop"), Op: "while", Position: w.inside[0].Position, Bodies: []*model.Body{countedBody(free, passes)}}
	intoBody, outOfLoop := map[model.Ref]model.Ref{}, map[model.Ref]model.Ref{}
	added := []*model.Node{loop}
	names := sync.OnceValue(func() *dimensionNames { return probeDimensions(doc, sizesIn(scope)) })
	for i, result := range w.Results {
		carry, t := addCarry(loop, free), w.typeOf(result)
		outOfLoop[result], loop.Bodies[0].Outputs[i] = model.Ref{Node: loop.ID, Output: i}, result
		if input, carried := carries[result]; carried {
			if _, twice := intoBody[input]; twice {
				return nil, "", fmt.Errorf("two results are carried into %q: choose it for one of them", input.Node)
			}
			loop.Inputs[i], intoBody[input] = input, carry
			continue
		}
		if t.Stack > 0 || !t.Shape.Known() {
			return nil, "", fmt.Errorf("the size of %q is not known before the run, so it must be carried into an input of its type",
				result.Node)
		}
		dims := names().of(model.Target{Entry: scope.Resolve(result.Node), Output: result.Output})
		for axis, dim := range dims {
			if dim.Size == tensor.Unknown {
				dims[axis].Size = t.Shape[axis]
			}
		}
		start := &model.Node{
			ID: free("start"), Op: "constant", Value: model.TensorLiteral(tensor.Zeros(t.DType)),
			Attrs: Attrs(ops.Attrs{"dtype": ops.DType(t.DType), "shape": dims}),
		}
		loop.Inputs[i], added = model.Ref{Node: start.ID}, append(added, start)
	}
	var moved []*model.Node
	for _, n := range scope.Body.Nodes {
		_, own := w.constants[n.ID]
		if _, carried := intoBody[model.Ref{Node: n.ID}]; w.chosen[n.ID] || own && !carried {
			moved = append(moved, n)
		}
	}
	for _, n := range moved {
		n = redirected(n, Replacing(intoBody)).Clone()
		n.Position = nil
		loop.Bodies[0].Nodes = append(loop.Bodies[0].Nodes, n)
	}
	wrapped := doc.Edit(scope.Place, func(b *model.Body) {
		if scope.Owner == nil {
			if len(b.Outputs) == 0 {
				b.Outputs = unused(b.Nodes) // outputs by default, which would lose their names
			}
			for i, ref := range b.Outputs {
				b.Outputs[i] = keepingLabel(ref, Replacing(outOfLoop))
			}
		}
		inside := ownIDs(&model.Body{Nodes: moved})
		b.Nodes = slices.DeleteFunc(b.Nodes, func(n *model.Node) bool { return inside[n.ID] })
		Redirect(b, Replacing(outOfLoop))
		b.Nodes = append(b.Nodes, added...)
	})
	if scope.Owner == nil {
		wrapped.Gradients = redirectGradients(doc.Gradients, Replacing(outOfLoop))
	}
	return wrapped, loop.ID, nil
}

// NewWrapping takes the nodes with those ids, or says why they cannot be a loop's body.
func NewWrapping(scope *model.Scope, doc *model.Document, ids ...string) (*Wrapping, error) {
	chosen := SetOf(ids)
	w := &Wrapping{doc: doc, scope: scope, chosen: chosen, constants: map[string]bool{}}
	var outside []*model.Node
	for _, e := range scope.Entries {
		switch n := e.Node; {
		case !chosen[n.ID] || n.Is(ops.Source|ops.LoopState):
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
	rest := &model.Body{Nodes: outside, Outputs: slices.Clone(scope.Body.Outputs), Condition: scope.Body.Condition}
	for _, g := range doc.Gradients {
		if scope.Owner == nil {
			rest.Outputs = append(append(rest.Outputs, g.Of), g.Wrt...)
		}
	}
	rest.Outputs = append(rest.Outputs, unused(scope.Body.Nodes)...)
	readers := slices.DeleteFunc(slices.Clone(outside), func(n *model.Node) bool { return n.Is(ops.Source) })
	readOutside, selected := Captures(&model.Body{Nodes: readers, Outputs: rest.Outputs, Condition: rest.Condition}), SetOf(ids)
	for _, input := range w.inputs {
		if e := scope.Resolve(input.Node); e.Scope == scope && e.Node.Op == "constant" && !slices.Contains(readOutside, input) {
			w.constants[input.Node] = selected[input.Node]
		}
	}
	w.Results = slices.DeleteFunc(Captures(rest), func(r model.Ref) bool {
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
	case !inLoop && n.Is(ops.LoopState):
		return fmt.Errorf("%q would read the new loop and not its own: move it out of the branch first", e.Title())
	}
	for _, body := range e.Bodies {
		for _, inner := range body.Entries {
			if err := verifyMovable(inner, inLoop || e.Node.Is(ops.Loop)); err != nil {
				return err
			}
		}
	}
	return nil
}

// unused returns the nodes that none of the others reads.
func unused(nodes []*model.Node) (refs []model.Ref) {
	used := Used(&model.Body{Nodes: nodes})
	for _, n := range nodes {
		if !used[n.ID] {
			refs = append(refs, model.Ref{Node: n.ID})
		}
	}
	return refs
}

// verifyUnbroken refuses a set that a value leaves and comes back to, which would make a cycle.
func (w *Wrapping) verifyUnbroken() error {
	selected, seen := w.selected(), map[*ops.Node]bool{}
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

func (w *Wrapping) typeOf(r model.Ref) ops.Type {
	return w.scope.Resolve(r.Node).Op.Output(r.Output).Type()
}
