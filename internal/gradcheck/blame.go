package gradcheck

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// blame checks each node between the targets and the objective on its own, at
// the values that it last met, and returns the first whose rule disagrees.
func (c *checker) blame(wide *model.Checked, of model.Ref, targets []model.Target) (*model.Entry, error) {
	objective, err := at(wide, of).Value()
	if err != nil {
		return nil, err
	}
	varied := map[*ops.Node]bool{}
	for _, target := range targets {
		varied[at(wide, target.Ref()).Entry.Op] = true
	}
	suspects := between(ops.Sort(objective), varied)
	keep := []ops.Value{objective}
	for _, n := range suspects {
		keep = append(keep, n.Operands()...)
	}
	plan, err := exec.Compile(c.device, exec.Options{Keep: keep, Plain: true})
	if err != nil {
		return nil, err
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	if err := errors.Join(machine.Start(exec.Run{Seed: c.seed}), machine.Finish(c.ctx)); err != nil {
		return nil, err
	}
	for _, n := range suspects {
		// A node that did not run, or that cannot be checked alone, is not shown to be wrong.
		if agrees, err := c.checkAlone(n, machine, varied); err == nil && !agrees {
			return wide.EntryOf(n), nil
		}
	}
	return nil, c.ctx.Err()
}

// between marks the nodes that depend on a varied one, and returns those that have a rule of their own on tensors.
func between(nodes []*ops.Node, varied map[*ops.Node]bool) (suspects []*ops.Node) {
	for _, n := range nodes {
		operands := n.Operands()
		if n.Op() != "carry" && !slices.ContainsFunc(operands, func(v ops.Value) bool { return varied[v.Node()] }) {
			continue
		}
		varied[n] = true
		for _, body := range n.Bodies() {
			suspects = append(suspects, between(body.Nodes(), varied)...)
		}
		onStacks := slices.ContainsFunc(append(n.Outputs(), operands...), func(v ops.Value) bool { return v.Type().Stack > 0 })
		// At the top level a stopGradient was held constant, so it cannot be the cause.
		if len(n.Bodies()) == 0 && len(operands) > 0 && !onStacks && (n.Op() != "stopGradient" || n.Parent() != nil) {
			suspects = append(suspects, n)
		}
	}
	return suspects
}

// checkAlone makes a graph of one copy of n, whose objective is a randomly weighted sum of its outputs.
func (c *checker) checkAlone(n *ops.Node, machine *exec.Machine, varied map[*ops.Node]bool) (bool, error) {
	g := ops.NewGraph()
	for name, size := range c.sizes {
		g.SetSize(name, size)
	}
	spec := n.Spec()
	data := make([]*tensor.Tensor, len(spec.Inputs))
	for i, input := range spec.Inputs {
		if input.Wired() {
			var err error
			if data[i], err = machine.Value(input); err != nil {
				return false, err
			}
			spec.Inputs[i] = g.Variable("", data[i])
		}
	}
	objective := g.Scalar(tensor.Float64, 0)
	for _, out := range g.Add(spec).Outputs() {
		if out.Type().DType.IsFloat() {
			weights := out.ShapeOf().Op("normal", ops.Attrs{"dtype": ops.DType(tensor.Float64)})
			objective = objective.Add(out.Mul(weights).Sum())
		}
	}
	for i, input := range n.Inputs() {
		if varied[input.Node()] && input.Type().DType.IsFloat() {
			if result, err := c.compare(objective, spec.Inputs[i], data[i], data[i].Clone()); err != nil || !result.Agrees {
				return false, err
			}
		}
	}
	return true, nil
}
