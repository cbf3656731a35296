package document

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// The outputs that a graph lists follow its ends as a head is cut off and another is put on, since an export holds only what they need.

// IsListedOutput reports whether the graph names a node among its outputs.
func IsListedOutput(doc *model.Document, id string) bool {
	return slices.ContainsFunc(doc.Outputs, func(ref model.Ref) bool { return ref.Node == id })
}

// looseEnds returns the top level's operations that nothing reads and that are not listed as outputs.
func looseEnds(doc *model.Document) (ids []string) {
	used := edit.Used(&doc.Body)
	for _, n := range doc.Nodes {
		if !used[n.ID] && len(n.Inputs) > 0 && n.Position != nil && (n.Origin == nil || n.Origin.Gradient == "") {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// WithStumpsAsOutputs lists the new ends of cut, if a deletion from whole took an output with it.
// If that leaves none, older ends serve, since an empty list would make an output of every unused constant.
func WithStumpsAsOutputs(whole, cut *model.Document) *model.Document {
	if len(cut.Outputs) == len(whole.Outputs) {
		return cut
	}
	old := edit.SetOf(looseEnds(whole))
	stumps := slices.DeleteFunc(looseEnds(cut), func(id string) bool { return old[id] })
	if len(stumps)+len(cut.Outputs) == 0 {
		stumps = looseEnds(cut)
	}
	for _, id := range stumps {
		cut = edit.SetOutput(cut, id, true)
	}
	return cut
}

// WithOutputPassedOn follows the wiring of a value to a node, which made doc of before. If the value was an
// end and an output, and the node is a layer's that leads nowhere yet, the layer becomes the output in its place.
func WithOutputPassedOn(before, doc *model.Document, end model.Ref, to string) *model.Document {
	at := slices.IndexFunc(doc.Outputs, end.SameValue)
	if at < 0 || !slices.Contains(looseEnds(edit.SetOutput(before, end.Node, false)), end.Node) {
		return doc
	}
	head, isLayer := layer.Holding(doc, to)
	if !isLayer || !slices.Contains(looseEnds(doc), head.Result.ID) {
		return doc
	}
	return doc.Edit(nil, func(top *model.Body) { top.Outputs[at] = model.Ref{Node: head.Result.ID} })
}

// LeftOutNotes names the user's own nodes that a model exported from doc lacks. Nobody expects a loss in it.
func LeftOutNotes(doc *model.Document) (notes []string) {
	if len(doc.Outputs) == 0 {
		return nil
	}
	loose := edit.SetOf(looseEnds(doc))
	for _, n := range doc.Nodes {
		if loose[n.ID] && !n.Is(ops.Loss) && (n.Origin == nil || n.Origin.Operator == "" && n.Origin.Part == "") {
			notes = append(notes,
				fmt.Sprintf("%q was left out, since no output needs it. To keep it, tick Output of the graph in its Node panel", n.ID))
		}
	}
	return notes
}

// BreakpointIf returns a plain breakpoint, or none.
func BreakpointIf(set bool) *model.Breakpoint {
	if set {
		return &model.Breakpoint{}
	}
	return nil
}
