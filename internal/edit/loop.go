package edit

import (
	"encoding/json"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// countedBody returns a loop's body, with no carries yet, that ends after some passes.
func countedBody(free func(string) string, passes int) *model.Body {
	pass := &model.Node{ID: free("pass"), Op: "iteration"}
	limit := &model.Node{
		ID: free("passes"), Op: "constant", Value: number(passes), Attrs: Attrs(ops.Attrs{"dtype": ops.DType(tensor.Int64)}),
	}
	test := &model.Node{ID: free("goOn"), Op: "lt", Inputs: []model.Ref{{Node: pass.ID}, {Node: limit.ID}}}
	return &model.Body{Nodes: []*model.Node{pass, limit, test}, Condition: model.Ref{Node: test.ID}}
}

// Attrs returns attributes as a node holds them.
func Attrs(values ops.Attrs) map[string]json.RawMessage {
	written := map[string]json.RawMessage{}
	for name, value := range values {
		written[name] = notation.FormatAttr(value)
	}
	return written
}

// addCarry gives a loop, which must be the caller's own copy, an unwired input that its body passes on unchanged.
func addCarry(loop *model.Node, free func(string) string) model.Ref {
	carry := &model.Node{ID: free("carry"), Op: "carry", Attrs: Attrs(ops.Attrs{"index": ops.Int(len(loop.Inputs))})}
	body := loop.Bodies[0].Clone()
	body.Nodes, body.Outputs = append(body.Nodes, carry), append(body.Outputs, model.Ref{Node: carry.ID})
	loop.Bodies[0], loop.Inputs = body, append(loop.Inputs, model.Ref{})
	return model.Ref{Node: carry.ID}
}

// RemoveCarry takes a loop's last carry away: its input, its output and its nodes.
// What used that output is left unwired.
func RemoveCarry(doc *model.Document, place model.Place, id string) *model.Document {
	owner := doc.At(place)
	loop := owner.Nodes[owner.Index(id)]
	last := len(loop.Inputs) - 1
	if last < 0 || len(loop.Bodies) == 0 {
		return doc
	}
	var carries []string
	for _, n := range loop.Bodies[0].Nodes {
		var index int
		if _ = json.Unmarshal(n.Attrs["index"], &index); n.Op == "carry" && index == last { // left out, it is 0
			carries = append(carries, n.ID)
		}
	}
	inside := append(slices.Clip(place), model.Turn{ID: id})
	doc = Delete(doc, inside, carries...).Edit(inside, func(b *model.Body) { b.Outputs = b.Outputs[:min(last, len(b.Outputs))] })
	gone := model.Ref{Node: id, Output: last}
	return Change(doc, place, func(n *model.Node) { n.Inputs = n.Inputs[:last] }, id).Edit(place, func(b *model.Body) {
		if len(place) == 0 {
			b.Outputs = slices.DeleteFunc(b.Outputs, gone.SameValue)
		}
		Redirect(b, func(r model.Ref) model.Ref {
			if r.SameValue(gone) {
				return model.Ref{}
			}
			return r
		})
	})
}
