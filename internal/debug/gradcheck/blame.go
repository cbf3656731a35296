package gradcheck

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// blame checks on its own each node between the doubtful results' variables and
// the objective, at the values that it last met. It returns the first whose rule
// disagrees, and fails the doubtful results that pass through it.
func (c *checker) blame(wide *model.Checked, request model.Gradient, results []Result) (*model.Entry, error) {
	values, err := valuesOf(wide, append([]model.Ref{request.Of}, request.Wrt...)...)
	if err != nil {
		return nil, err
	}
	objective, wrt := values[0], values[1:]
	varied := map[*ops.Node]bool{}
	for i, result := range results {
		if result.doubtful() {
			varied[wrt[i].Node()] = true
		}
	}
	if len(varied) == 0 {
		return nil, nil
	}
	nodes := ops.Sort(objective)
	culprit, err := c.firstWrong(objective, between(nodes, varied), varied)
	if culprit == nil {
		return nil, err
	}
	for i, result := range results {
		if result.Agrees && result.doubtful() && slices.Contains(between(nodes, map[*ops.Node]bool{wrt[i].Node(): true}), culprit) {
			results[i].Agrees, results[i].blamed = false, true
		}
	}
	return wide.EntryOf(culprit), nil
}

func (c *checker) firstWrong(objective ops.Value, suspects []*ops.Node, varied map[*ops.Node]bool) (*ops.Node, error) {
	keep := []ops.Value{objective}
	for _, n := range suspects {
		keep = append(append(keep, n.Output(0)), n.Operands()...)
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
		if machine.Sample(n.Output(0), 1) == nil {
			continue
		}
		if agrees, err := c.checkAlone(n, machine, varied); err == nil && !agrees {
			return n, nil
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
		// A stopGradient is meant to disagree, and the differences held it constant.
		if len(n.Bodies()) == 0 && len(operands) > 0 && !onStacks && n.Op() != "stopGradient" {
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
		if ops.Floats.Has(out.Type()) {
			// Weights of one sign keep the gradient at a tie between the slopes on its two sides.
			weights := out.ShapeOf().Op("uniform", ops.Attrs{"dtype": ops.DType(tensor.Float64)}).AddScalar(0.5)
			objective = objective.Add(out.Mul(weights).Sum())
		}
	}
	for i, input := range n.Inputs() {
		if varied[input.Node()] && ops.Floats.Has(input.Type()) {
			if result, err := c.compare(subject{objective, spec.Inputs[i], data[i].Clone(), true}); err != nil || !result.Agrees {
				return false, err
			}
		}
	}
	return true, nil
}
