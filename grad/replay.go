package grad

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// replay computes a body again, in whichever body is open.
type replay struct {
	*deriver
	copied map[ops.Value]ops.Value
	passes map[*ops.Body]ops.Value // the pass number of each loop being replayed
}

func (d *deriver) newReplay() *replay {
	return &replay{d, map[ops.Value]ops.Value{}, map[*ops.Body]ops.Value{}}
}

// of returns the copy of v. A captured value stands for itself.
func (r *replay) of(v ops.Value) ops.Value {
	if copied, ok := r.copied[v]; ok {
		return copied
	}
	return v
}

func (r *replay) all(list values) values {
	copies := make(values, len(list))
	for i, v := range list {
		copies[i] = r.of(v)
	}
	return copies
}

// inline copies body's nodes for one pass with the given carries, and returns
// the copies in order. A branch has no pass or carries.
func (r *replay) inline(body *ops.Body, pass ops.Value, carries values) []*ops.Node {
	r.passes[body] = pass
	var copies []*ops.Node
	for _, n := range body.Nodes() {
		switch n.Op() {
		case "carry":
			r.copied[n.Output(0)] = carries[n.Call().Int("index")]
		case "iteration":
			r.copied[n.Output(0)] = pass
		default:
			r.deriving(n, func() { copies = append(copies, r.copyNode(n)) })
		}
	}
	return copies
}

func (r *replay) copyNode(n *ops.Node) *ops.Node {
	spec := n.Spec()
	if spec.Op == "variable" {
		r.fail(n.Errorf("a gradient cannot pass a body that holds a variable: move it outside"))
	}
	spec.Inputs = r.all(spec.Inputs)
	if last := len(spec.Inputs) - 1; n.Call().Def.Random && !spec.Inputs[last].Wired() {
		spec.Inputs[last] = r.passKey(n.Parent())
	}
	for i, body := range spec.Bodies {
		spec.Bodies[i] = r.copyBody(body, spec.Inputs)
	}
	made := r.graph.Add(spec)
	r.fail(made.Err())
	r.copies[made] = true
	for i, out := range n.Outputs() {
		r.copied[out] = made.Output(i)
	}
	return made
}

func (r *replay) copyBody(body *ops.Body, start values) *ops.Body {
	if !body.IsLoop() {
		branch := r.graph.OpenBranch()
		r.inline(body, ops.Value{}, nil)
		branch.Close(ops.Value{}, r.all(body.Outputs()))
		return branch
	}
	types := make([]ops.Type, len(start))
	for i, v := range start {
		types[i] = v.Type()
	}
	loop := r.graph.OpenLoop(types)
	carries := make(values, len(start))
	for i := range carries {
		carries[i] = r.graph.Op("carry", ops.Attrs{"index": ops.Int(i)})
	}
	r.inline(body, loop.Iteration(), carries)
	loop.Close(r.of(body.Condition()), r.all(body.Outputs()))
	return loop
}

// passKey builds what the machine would key a random draw in body by, so that the copy draws the same.
func (r *replay) passKey(body *ops.Body) ops.Value {
	if body == nil {
		return ops.Value{}
	}
	outer := r.passKey(body.Outer())
	if !body.IsLoop() {
		return outer
	}
	pass, replayed := r.passes[body]
	if !replayed {
		pass = body.Iteration()
	}
	if !outer.Wired() {
		return pass
	}
	return outer.Mul(r.graph.Scalar(tensor.Int64, ops.PassFactor)).Add(pass)
}
