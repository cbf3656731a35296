package model

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// FromGraph returns the document of a graph that was built in Go: the outputs and
// all that they depend on. Each is named as its node is, with ":K" for a later output K.
//
// A gradient among them brings its objective along, and stays tied to it as one from
// Document.Derive does: an edit marks it stale, and Document.DeriveAgain renews it.
func FromGraph(outputs ...ops.Value) (*Document, error) {
	if len(outputs) == 0 {
		return nil, errors.New("a graph needs an output")
	}
	for _, v := range outputs {
		if err := v.Err(); err != nil {
			return nil, err
		}
		if v.Node().Graph() != outputs[0].Node().Graph() {
			return nil, v.Node().Errorf("belongs to another graph than the first output")
		}
		if v.Node().Parent() != nil {
			return nil, v.Node().Errorf("is inside a loop or branch, so it cannot be an output")
		}
	}
	doc := &Document{Dims: outputs[0].Node().Graph().Sizes()}
	free := doc.FreeIDs()
	e := &namer{ids: map[*ops.Node]string{}, labels: map[ops.Value]string{}, name: func(n *ops.Node) string { return free(n.Name()) }}
	top, derivations := withObjectives(outputs)
	// The top level is named first, so that no body takes an input's or output's name.
	for _, n := range top {
		e.ids[n] = e.name(n)
	}
	for _, d := range derivations {
		e.labels[d.Objective] = e.namedRef(d.Objective).Label()
	}
	doc.Nodes, doc.Outputs = each(top, e.node), each(outputs, e.namedRef)
	e.recordGradients(doc, derivations)
	return doc, nil
}

// withObjectives returns the nodes that the outputs depend on, with those of the objective of each gradient
// among them, and those gradients. One that was taken in a body is left out.
func withObjectives(outputs []ops.Value) (top []*ops.Node, derivations []*ops.Derivation) {
	seen := map[*ops.Derivation]bool{}
	for roots, sorted := slices.Clone(outputs), 0; sorted < len(roots); {
		top, sorted = ops.Sort(roots...), len(roots)
		for _, n := range top {
			if d := n.Derivation(); d != nil && !seen[d] && d.Objective.Node().Parent() == nil {
				derivations, roots, seen[d] = append(derivations, d), append(roots, d.Objective), true
			}
		}
	}
	return top, derivations
}

// recordGradients gives doc, which e has written, one record for each objective.
func (e *namer) recordGradients(doc *Document, derivations []*ops.Derivation) {
	if len(derivations) == 0 {
		return
	}
	checked, listed := doc.Check(Options{}), map[[2]ops.Value]bool{}
	for _, d := range derivations {
		of := e.namedRef(d.Objective)
		at := slices.IndexFunc(doc.Gradients, func(g Gradient) bool { return g.Of == of })
		if at < 0 {
			at, doc.Gradients = len(doc.Gradients), append(doc.Gradients, Gradient{Of: of})
		}
		// Where only a part on the way to the gradients was saved, all of them stand for it.
		none := !slices.ContainsFunc(d.Gradients, func(v ops.Value) bool { return e.ids[v.Node()] != "" })
		for i, gradient := range d.Gradients {
			result, pair := checked.Top.own(e.ids[gradient.Node()]), [2]ops.Value{d.Objective, d.Wrt[i]}
			if listed[pair] || result == nil && !none {
				continue
			}
			wrt := e.namedRef(d.Wrt[i])
			if doc.Gradients[at].Wrt, listed[pair] = append(doc.Gradients[at].Wrt, wrt), true; result != nil && wrt.Output == 0 {
				result.Node.Origin.GradientOf = []string{wrt.Node}
			}
		}
	}
	doc.Gradients = checked.inOrder(doc.Gradients)
	// The fingerprint is of the graph as a file gives it, whose attributes and bodies may be spelt another way.
	for i, record := range doc.Gradients {
		if values, _ := checked.valuesOf(record); values != nil {
			doc.Gradients[i].fingerprint = fingerprint(values[0], values[1:])
		}
	}
}
