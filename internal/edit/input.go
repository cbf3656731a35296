package edit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Input is where a wire ends in a body.
type Input struct {
	// Node is empty for one of the body's own outputs, whose Port may be ConditionPort.
	Node string
	Port int
	// Captured, if not zero, takes the place of Port: it is a value that the node's bodies use.
	Captured model.Ref
}

// Source returns what the input is wired to in b, or the zero Ref.
func (in Input) Source(b *model.Body) model.Ref {
	refs := b.Outputs
	switch {
	case in.Captured.Node != "":
		return in.Captured
	case in.Node == "" && in.Port == ConditionPort:
		return b.Condition
	case in.Node != "":
		if refs = nil; b.Index(in.Node) >= 0 {
			refs = b.Nodes[b.Index(in.Node)].Inputs
		}
	}
	if in.Port < 0 || in.Port >= len(refs) {
		return model.Ref{}
	}
	return model.Ref{Node: refs[in.Port].Node, Output: refs[in.Port].Output}
}

// Wire puts from on an input of any kind. An output of the graph keeps its name.
func Wire(doc *model.Document, place model.Place, from model.Ref, to Input) *model.Document {
	switch {
	case to.Captured.Node != "":
		doc = unhide(doc, place, map[string]bool{from.Node: true}, func(owner *model.Node) bool { return owner.ID == to.Node })
		doc, _ = Recapture(doc, place, to.Node, to.Captured, from) // nothing hides it now
		return doc
	case to.Node != "":
		return Connect(doc, place, from, to.Node, to.Port)
	case len(place) > 0:
		return SetResult(doc, place, from, to.Port)
	case to.Port < 0 || to.Port >= len(doc.Outputs):
		return doc
	}
	return doc.Edit(nil, func(top *model.Body) {
		top.Outputs[to.Port] = keepingLabel(top.Outputs[to.Port], func(r model.Ref) model.Ref {
			r.Node, r.Output = from.Node, from.Output
			return r
		})
	})
}

// Insert puts a node of the body on the wire that ends at an input: the wire's
// value goes into the node's port, and the node's output goes on.
func Insert(doc *model.Document, place model.Place, id string, port, output int, on Input) (*model.Document, error) {
	from := on.Source(doc.At(place))
	switch {
	case from.Node == "":
		return nil, fmt.Errorf("there is no wire to put %q on", id)
	case from.Node == id || on.Node == id:
		return nil, fmt.Errorf("%q cannot go on a wire of its own", id)
	}
	return Wire(Connect(doc, place, from, id, port), place, model.Ref{Node: id, Output: output}, on), nil
}

// unhide renames the nodes that have one of the ids, inside the chosen loops and cases at place, so that those can capture the ids.
func unhide(doc *model.Document, place model.Place, ids map[string]bool, chosen func(owner *model.Node) bool) *model.Document {
	for _, owner := range doc.At(place).Nodes {
		if len(owner.Bodies) == 0 || !chosen(owner) {
			continue
		}
		for i, body := range owner.Bodies {
			inside := append(slices.Clip(place), model.Turn{ID: owner.ID, Body: i})
			doc = unhide(doc, inside, ids, func(*model.Node) bool { return true })
			for _, id := range slices.Sorted(maps.Keys(ownIDs(body))) {
				if ids[id] {
					doc, _ = Rename(doc, inside, id, doc.FreeIDs()(id)) // a free id is never refused
				}
			}
		}
	}
	return doc
}
