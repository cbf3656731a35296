package engine_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// An op from outside has a verifier, a judge, a gradient rule and a kernel.
// A program that then calls app.Main shows it in the editor's palette.
func Example_registeringAnOp() {
	check(ops.Register(ops.Def{
		Name: "cube", Help: "x to the power 3.", Inputs: []ops.Port{{Name: "x"}},
		Verify: func(c *ops.Call) error {
			if c.Inputs[0].DType != tensor.Float32 {
				return c.Blame(0, errors.New("x must be float32"))
			}
			return nil
		},
		Judge: func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil },
	}))
	check(grad.Register("cube", grad.Rule{Backward: func(n *ops.Node, dy []ops.Value) []ops.Value {
		return []ops.Value{n.Inputs()[0].PowScalar(2).MulScalar(3).Mul(dy[0])}
	}}))
	check(cpu.Register("cube", func(_ *ops.Call, _ uint64, in, out []*tensor.Tensor) error {
		for i, x := range tensor.Data[float32](in[0]) {
			tensor.Data[float32](out[0])[i] = x * x * x
		}
		return nil
	}))

	x := ops.NewGraph().Variable("x", tensor.Vector[float32](1, 2))
	y := x.Op("cube", nil)
	gradients, err := grad.Of(y.Sum(), x)
	check(err)
	fmt.Println(engine.Evaluate(ctx, nil, y, gradients[0]))
	fmt.Println(errors.Unwrap(x.Cast(tensor.Int32).Op("cube", nil).Err()))
	// Output:
	// [f32[2] [1 8] f32[2] [3 12]] <nil>
	// x must be float32
}

func Example_listingTheRegistries() {
	for _, def := range ops.Defs() {
		if def.Family == "Sources" {
			fmt.Println(def.Name, slices.Contains(grad.Rules(), def.Name), slices.Contains(cpu.Kernels(), def.Name))
		}
	}
	fmt.Println(ops.Predicates()[0])
	// Output:
	// variable true false
	// constant true false
	// uniform true true
	// normal true true
	// finite
}

func Example_registeringANameTwice() {
	add, err := ops.Lookup("add")
	check(err)
	fmt.Println(ops.Register(*add))
	fmt.Println(grad.Register("add", grad.Rule{}))
	fmt.Println(cpu.Register("add", func(*ops.Call, uint64, []*tensor.Tensor, []*tensor.Tensor) error { return nil }))
	// Output:
	// the op "add" is already registered
	// the gradient rule "add" is already registered
	// the CPU kernel "add" is already registered
}
