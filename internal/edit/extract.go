package edit

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Extract returns nodes as a graph of their own. The variables and constants that they use come
// along, and any other value that enters becomes an input of its type. What leaves becomes an output.
func Extract(checked *model.Checked, place model.Place, ids ...string) (*model.Document, error) {
	scope := checked.At(place)
	// A loop's state is an input like any other.
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		e := scope.Resolve(id)
		return e == nil || e.Scope != scope || e.Node.Is(ops.LoopState)
	})
	if len(ids) == 0 {
		return nil, errors.New("select the nodes to extract")
	}
	doc := fragmentOf(checked.Document, place, Selection{Nodes: ids})
	doc.Dir, doc.Dims, doc.Outputs = checked.Document.Dir, map[string]int{}, leaving(scope, SetOf(ids))
	for i, n := range doc.Nodes {
		if ReadsOuterLoop(n) {
			return nil, fmt.Errorf("a branch of %q reads the loop around it: extract the whole loop", n.ID)
		}
		doc.Nodes[i] = rewritten(n, leaveGradient)
	}
	if err := addInputs(doc, checked, scope); err != nil {
		return nil, err
	}
	keepSizes(doc, checked.Sizes)
	return doc, nil
}

// ReadsOuterLoop reports whether a node, or one in its branches, gives the state of the loop around it.
func ReadsOuterLoop(n *model.Node) bool {
	return n.Is(ops.LoopState) || !n.Is(ops.Loop) &&
		slices.ContainsFunc(n.Bodies, func(b *model.Body) bool { return slices.ContainsFunc(b.Nodes, ReadsOuterLoop) })
}

// leaving lists the results of the chosen nodes: the body's outputs, what other forward nodes use, and what nothing uses.
func leaving(scope *model.Scope, chosen map[string]bool) (results []model.Ref) {
	rest := &model.Body{Condition: scope.Body.Condition}
	for _, n := range scope.Body.Nodes {
		if !chosen[n.ID] && !inGradient(n) {
			rest.Nodes = append(rest.Nodes, n)
		}
	}
	used := slices.DeleteFunc(Captures(rest), func(r model.Ref) bool {
		return !chosen[r.Node] || scope.Resolve(r.Node).Node.Is(ops.Source)
	})
	inside := slices.DeleteFunc(slices.Clone(scope.Body.Nodes), func(n *model.Node) bool { return !chosen[n.ID] })
	listed, nodes := map[model.Ref]bool{}, map[string]bool{}
	for _, ref := range slices.Concat(scope.Body.Outputs, used) {
		if value := (model.Ref{Node: ref.Node, Output: ref.Output}); chosen[ref.Node] && !listed[value] {
			results, listed[value], nodes[ref.Node] = append(results, ref), true, true
		}
	}
	return append(results, slices.DeleteFunc(unused(inside), func(r model.Ref) bool { return nodes[r.Node] })...)
}

// addInputs gives doc, which must be the caller's own, a node for each reference that dangles.
func addInputs(doc *model.Document, checked *model.Checked, scope *model.Scope) error {
	names := sync.OnceValue(func() *dimensionNames { return probeDimensions(checked.Document, checked.Sizes) })
	free := sync.OnceValue(checked.Document.FreeIDs)
	var inputs []*model.Node
	renamed := map[model.Ref]model.Ref{}
	for _, ref := range Captures(&doc.Body) {
		source := scope.Resolve(ref.Node)
		if source == nil {
			return fmt.Errorf("mend this first: there is no node %q", ref.Node)
		}
		input := &model.Node{ID: ref.Node, Op: "variable"}
		switch {
		case source.Node.Is(ops.Source) && ref.Output == 0:
			input = rewritten(source.Node, leaveGradient)
		case source.Op != nil && source.Output(ref.Output).Type().Stack > 0:
			return fmt.Errorf("%q gives a stack, which cannot be an input: select it too", ref.Node)
		default:
			if ref.Output > 0 {
				input.ID = free()(fmt.Sprintf("%s_%d", ref.Node, ref.Output))
				renamed[ref] = model.Ref{Node: input.ID}
			}
			var err error
			if input, err = names().inputFor(model.Target{Entry: source, Output: ref.Output}, input.ID, doc.Dims); err != nil {
				return err
			}
		}
		if input.Position = nil; source.Scope == scope && ref.Output == 0 {
			input.Position = source.Node.Position
		}
		inputs = append(inputs, input)
	}
	Redirect(&doc.Body, Replacing(renamed))
	doc.Nodes = append(inputs, doc.Nodes...)
	return nil
}
