package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// countedBody returns a loop's body, with no carries yet, that ends after some passes.
func countedBody(free func(string) string, passes int) *model.Body {
	pass := &model.Node{ID: free("pass"), Op: "iteration"}
	limit := &model.Node{ID: free("passes"), Op: "constant", Value: number(passes), Attrs: attrs(ops.Attrs{"dtype": ops.DType(tensor.Int64)})}
	test := &model.Node{ID: free("goOn"), Op: "lt", Inputs: []model.Ref{{Node: pass.ID}, {Node: limit.ID}}}
	return &model.Body{Nodes: []*model.Node{pass, limit, test}, Condition: model.Ref{Node: test.ID}}
}

func attrs(values ops.Attrs) map[string]json.RawMessage {
	written := map[string]json.RawMessage{}
	for name, value := range values {
		written[name] = notation.FormatAttr(value)
	}
	return written
}

// addCarry gives a loop, which must be the caller's own copy, an unwired input that its body passes on unchanged.
func addCarry(loop *model.Node, free func(string) string) model.Ref {
	carry := &model.Node{ID: free("carry"), Op: "carry", Attrs: attrs(ops.Attrs{"index": ops.Int(len(loop.Inputs))})}
	body := loop.Bodies[0].Clone()
	body.Nodes, body.Outputs = append(body.Nodes, carry), append(body.Outputs, model.Ref{Node: carry.ID})
	loop.Bodies[0], loop.Inputs = body, append(loop.Inputs, model.Ref{})
	return model.Ref{Node: carry.ID}
}

// RemoveCarry takes a loop's last carry away: its input, its output and its nodes.
func RemoveCarry(doc *model.Document, place model.Place, id string) *model.Document {
	owner := doc.At(place)
	loop := owner.Nodes[owner.Index(id)]
	last := len(loop.Inputs) - 1
	var carries []string
	for _, n := range loop.Bodies[0].Nodes {
		var index int
		if _ = json.Unmarshal(n.Attrs["index"], &index); n.Op == "carry" && index == last { // left out, it is 0
			carries = append(carries, n.ID)
		}
	}
	inside := append(slices.Clip(place), model.Turn{ID: id})
	doc = Delete(doc, inside, carries...).Edit(inside, func(b *model.Body) { b.Outputs = b.Outputs[:min(last, len(b.Outputs))] })
	return Change(doc, place, func(n *model.Node) { n.Inputs = n.Inputs[:last] }, id)
}

// WrapInLoop moves nodes into the body of a new loop of one pass, so that results stay as they
// were, and returns the loop's id. Each of their results is carried back into the first input
// of its type. Variables and constants stay outside, and are captured.
func WrapInLoop(scope *model.Scope, doc *model.Document, ids ...string) (*model.Document, string, error) {
	w, err := newWrapping(scope, setOf(ids))
	if err != nil {
		return nil, "", err
	}
	free := doc.FreeIDs()
	loop := &model.Node{ID: free("loop"), Op: "while", Position: w.inside[0].Position, Bodies: []*model.Body{countedBody(free, 1)}}
	intoBody, outOfLoop := map[model.Ref]model.Ref{}, map[model.Ref]model.Ref{}
	added := []*model.Node{loop}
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
		start := &model.Node{ID: free("start"), Op: "constant", Value: number(0), Attrs: attrs(ops.Attrs{"dtype": ops.DType(t.DType), "shape": ops.Sizes(t.Shape...)})}
		loop.Inputs[i], added = model.Ref{Node: start.ID}, append(added, start)
	}
	for _, n := range w.inside {
		n = redirected(n, replacing(intoBody)).Clone()
		n.Position = nil
		loop.Bodies[0].Nodes = append(loop.Bodies[0].Nodes, n)
	}
	return doc.Edit(scope.Place, func(b *model.Body) {
		b.Nodes = slices.DeleteFunc(b.Nodes, func(n *model.Node) bool { return w.chosen[n.ID] })
		for i, ref := range b.Outputs {
			if len(scope.Place) == 0 && w.chosen[ref.Node] {
				b.Outputs[i].Name = ref.Label()
			}
		}
		Redirect(b, replacing(outOfLoop))
		b.Nodes = append(b.Nodes, added...)
	}), loop.ID, nil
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

func newWrapping(scope *model.Scope, chosen map[string]bool) (*wrapping, error) {
	w := &wrapping{scope: scope, chosen: chosen}
	var outside []*model.Node
	for _, e := range scope.Entries {
		switch n := e.Node; {
		case !chosen[n.ID] || slices.Contains([]string{"variable", "constant", "carry", "iteration"}, n.Op):
			delete(chosen, n.ID)
			outside = append(outside, n)
		case e.Cause != nil:
			return nil, fmt.Errorf("mend this first: %w", e.Cause)
		default:
			w.inside = append(w.inside, n)
		}
	}
	if len(w.inside) == 0 {
		return nil, errors.New("select the operations that the loop should repeat")
	}
	w.inputs = Captures(&model.Body{Nodes: w.inside})
	rest := &model.Body{Nodes: outside, Outputs: scope.Body.Outputs, Condition: scope.Body.Condition}
	w.results = slices.DeleteFunc(Captures(rest), func(r model.Ref) bool { return !chosen[r.Node] })

	used := map[string]bool{}
	for _, ref := range slices.Concat(w.results, reads(w.inside)) {
		used[ref.Node] = true
	}
	for _, n := range w.inside {
		if !used[n.ID] {
			w.results = append(w.results, model.Ref{Node: n.ID})
		}
	}
	return w, w.verifyUnbroken()
}

func reads(nodes []*model.Node) (refs []model.Ref) {
	for _, n := range nodes {
		refs = append(append(refs, n.Inputs...), Captures(n.Bodies...)...)
	}
	return refs
}

// verifyUnbroken refuses a set that a value leaves and comes back to, which would make a cycle.
func (w *wrapping) verifyUnbroken() error {
	for _, input := range w.inputs {
		for _, n := range ops.Sort(w.scope.Resolve(input.Node).Op.Output(0)) {
			if e := w.scope.Resolve(n.Name()); w.chosen[n.Name()] && e.Op == n {
				return fmt.Errorf("%q lies between selected nodes: select it too", input.Node)
			}
		}
	}
	return nil
}

func (w *wrapping) typeOf(r model.Ref) ops.Type {
	return w.scope.Resolve(r.Node).Op.Output(r.Output).Type()
}
