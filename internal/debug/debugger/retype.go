package debugger

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// retyping writes a graph in other float types. Each node keeps its id and its place, and casts are added where types then disagree.
type retyping struct {
	*operators
	// values gives the new type of one of the user's values, and working that of a step inside an imported operator.
	values, working func(tensor.DType) tensor.DType
}

func halvesTo(to tensor.DType) func(tensor.DType) tensor.DType {
	return func(dtype tensor.DType) tensor.DType {
		if dtype.IsHalf() {
			return to
		}
		return dtype
	}
}

// narrowing gives every float that has arithmetic one type, but leaves an imported operator to accumulate as it does.
func narrowing(o *operators, to tensor.DType) retyping {
	return retyping{o, func(dtype tensor.DType) tensor.DType {
		if dtype.IsFloat() && dtype.HasArithmetic() {
			return to
		}
		return dtype
	}, halvesTo(to)}
}

// isWorking reports whether a node computes a step of an imported operator, or of such a step's gradient.
// A loop or branch whose body is the user's own only hands the user's values on.
func (r retyping) isWorking(e *model.Entry) bool {
	if forward := r.checked.Forward(e); forward != nil {
		isStack := func(t ops.Operand) bool { return t.Stack > 0 }
		return e.Op != nil && len(e.Bodies) == 0 && !e.Node.Is(ops.LoopState) && r.isWorking(forward) &&
			!slices.ContainsFunc(slices.Concat(e.Op.Call().Inputs, e.Op.Call().Outputs), isStack)
	}
	return (r.isInner(e) || r.isCompound(e)) &&
		(e.Node.Origin != nil || !isUsersOwn(e.Scope)) && !slices.ContainsFunc(e.Bodies, isUsersOwn)
}

// isValue reports whether a node's results are values of the user's model, which are rounded and compared.
func (r retyping) isValue(e *model.Entry) bool {
	if r.checked.Forward(e) != nil && r.isWorking(e) {
		return len(e.Node.Origin.GradientOf) > 0
	}
	return !r.isInner(e)
}

// within returns the new type of something that a node reads or computes.
func (r retyping) within(e *model.Entry, dtype tensor.DType) tensor.DType {
	switch {
	case e.Node.Is(ops.Source): // it keeps its data, which a cast then rounds
		return dtype
	case r.isWorking(e):
		return r.working(dtype)
	}
	return r.values(dtype)
}

// held returns a node's result as the nodes that use it get it.
func (r retyping) held(result *tensor.Tensor) *tensor.Tensor {
	from, to := result.DType(), r.values(result.DType())
	if from == to {
		return result
	}
	rounded := tensor.Zeros(to, result.Shape()...)
	for i := range result.Len() {
		rounded.SetBits(i, from.Cast(result.Bits(i), to))
	}
	return rounded
}

// body returns the new top level. also is given each checked node's copy.
func (r retyping) body(also func(e *model.Entry, copied *model.Node)) *model.Body {
	type conversion struct {
		from model.Ref
		of   *model.Entry
		to   tensor.DType
	}
	made, after, ids := map[conversion]model.Ref{}, map[*model.Entry][]*model.Node{}, map[string]bool{}
	for _, e := range r.checked.Entries {
		ids[e.Node.ID] = true
	}
	cast := func(c conversion) model.Ref {
		if _, known := made[c]; !known {
			id := fmt.Sprint(c.of.Node.ID, "/", c.to)
			for ids[id] {
				id += "'"
			}
			n := &model.Node{ID: id, Op: "cast", Inputs: []model.Ref{c.from}}
			n.Attrs = map[string]json.RawMessage{"dtype": notation.FormatAttr(ops.DType(c.to))}
			ids[id], made[c], after[c.of] = true, model.Ref{Node: id}, append(after[c.of], n)
		}
		return made[c]
	}
	// read returns what a node is to be wired to in place of ref, which it names from a scope.
	read := func(user *model.Entry, scope *model.Scope, ref model.Ref) model.Ref {
		e := scope.Resolve(ref.Node)
		if e == nil || e.Op == nil || e.Output(ref.Output).Type().Stack > 0 {
			return ref
		}
		old := e.Output(ref.Output).Type().DType
		has := r.within(e, old)
		if r.isValue(e) && has != r.values(old) {
			ref, has = cast(conversion{ref, e, r.values(old)}), r.values(old)
		}
		if wanted := r.within(user, old); has != wanted {
			ref = cast(conversion{ref, e, wanted})
		}
		return ref
	}
	top := r.checked.Top.Rewritten(func(e *model.Entry, n *model.Node) {
		if call := e.Op.Call(); call.Has("dtype") && r.within(e, call.DType("dtype")) != call.DType("dtype") {
			n.Attrs["dtype"] = notation.FormatAttr(ops.DType(r.within(e, call.DType("dtype"))))
		}
		for i, ref := range n.Inputs {
			n.Inputs[i] = read(e, e.Scope, ref)
		}
		for k, body := range n.Bodies {
			for i, ref := range body.Outputs {
				body.Outputs[i] = read(e, e.Bodies[k], ref)
			}
		}
		also(e, n)
	})
	insertAfter(r.checked.Top, top, after)
	return top
}

// insertAfter puts new nodes into a copy of a scope's body, and into those inside it.
func insertAfter(scope *model.Scope, body *model.Body, after map[*model.Entry][]*model.Node) {
	var nodes []*model.Node
	for i, e := range scope.Entries {
		for k, inner := range e.Bodies {
			insertAfter(inner, body.Nodes[i].Bodies[k], after)
		}
		nodes = append(append(nodes, body.Nodes[i]), after[e]...)
	}
	body.Nodes = nodes
}
