package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Build a graph, differentiate it and evaluate it.
func Example() {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Vector[float32](1, 2, 3))
	y := x.Mul(x).Sum()
	gradients, err := grad.Of(y, x)
	check(err)
	fmt.Println(engine.Evaluate(ctx, nil, y, gradients[0]))
	// Output: [f32[] [14] f32[3] [2 4 6]] <nil>
}

// Compile once and run many times, on batches of any size.
func ExampleCompile() {
	x := ops.NewGraph().Input("x", tensor.Float32, tensor.Unknown)
	program, err := engine.Compile(engine.Options{}, x.Mean())
	check(err)
	defer program.Close()
	for _, batch := range [][]float32{{1, 3}, {2, 4, 9}} {
		fmt.Println(program.Run(ctx, engine.Feeds{x: tensor.Vector(batch...)}))
	}
	// Output:
	// [f32[] [2]] <nil>
	// [f32[] [5]] <nil>
}

// A number takes the element type of the value that it meets.
func Example_scalars() {
	x := ops.NewGraph().Constant(tensor.Vector[int32](1, 2, 3))
	fmt.Println(engine.Evaluate(ctx, nil, x.MulScalar(10).AddScalar(1), x.GtScalar(1), x.Scalar(5).Sub(x)))
	// Output: [i32[3] [11 21 31] i32[3] [0 1 1] i32[3] [4 3 2]] <nil>
}

// An input must be fed. Its data is converted where that loses nothing but rounding.
func Example_inputs() {
	x := ops.NewGraph().Input("x", tensor.Float32, 2)
	_, err := engine.Evaluate(ctx, nil, x.Neg())
	fmt.Println(errors.Is(err, exec.ErrUnfed))
	fmt.Println(engine.Evaluate(ctx, engine.Feeds{x: tensor.Vector[int64](1, 2)}, x.Neg()))
	// Output:
	// true
	// [f32[2] [-1 -2]] <nil>
}

// A variable holds a stored value, or zeros.
func Example_variables() {
	g := ops.NewGraph()
	weights, bias := g.Variable("weights", tensor.Vector(0.5, 2)), g.Zeros("bias", tensor.Float64, 2)
	fmt.Println(engine.Evaluate(ctx, nil, weights, bias))
	// Output: [f64[2] [0.5 2] f64[2] [0 0]] <nil>
}

// An assignment replaces a variable's stored value for one evaluation.
func ExampleEvaluate() {
	x := ops.NewGraph().Variable("x", tensor.Scalar(9.0))
	fmt.Println(engine.Evaluate(ctx, engine.Feeds{x: tensor.Scalar(16.0)}, x.Sqrt()))
	fmt.Println(engine.Evaluate(ctx, nil, x.Sqrt()))
	// Output:
	// [f64[] [4]] <nil>
	// [f64[] [3]] <nil>
}

// Gradient descent, with each result written over the variable's own tensor.
func ExampleProgram_RunInto() {
	stored := tensor.Scalar(0.0)
	x := ops.NewGraph().Variable("x", stored)
	gradients, err := grad.Of(x.SubScalar(8).PowScalar(2), x)
	check(err)
	step, err := engine.Compile(engine.Options{}, x.Sub(gradients[0].MulScalar(0.25)))
	check(err)
	defer step.Close()
	for range 3 {
		check(step.RunInto(ctx, nil, stored))
		fmt.Println(stored)
	}
	// Output:
	// f64[] [4]
	// f64[] [6]
	// f64[] [7]
}

func ExampleSetDefault() {
	defer engine.SetDefault(engine.Default())
	engine.SetDefault(cpu.New(3))
	fmt.Println(strings.Contains(engine.Default().Name(), "3 threads"))
	// Output: true
}

// Any op can be made from its name and attributes.
func Example_opByName() {
	g := ops.NewGraph()
	x := g.Constant(tensor.Must(tensor.New([]float32{1, 2, 3, 4}, 2, 2)))
	fmt.Println(engine.Evaluate(ctx, nil, g.Op("sum", ops.Attrs{"axes": ops.Ints{1}, "keepDims": ops.Bool(true)}, x)))
	// Output: [f32[2,1] [3 7]] <nil>
}

// A node tells its op, inputs, attributes, types and body.
func Example_readingANode() {
	g := ops.NewGraph()
	x := g.Input("x", tensor.Float32, tensor.Unknown, 3)
	loop := g.For(4, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value {
		return []ops.Value{carries[0].Tanh()}
	})[0].Node()
	fmt.Println(loop.Op(), loop.Inputs()[0].Node().Name(), loop.Attrs(), loop.Output(0).Type())
	body := loop.Bodies()[0]
	fmt.Println(len(body.Nodes()), body.Condition().Node().Op(), body.Outputs()[0].Node().Op())
	// Output:
	// while x map[maxIterations:4] f32[?,3]
	// 5 lt tanh
}

// Sort lists each node after those that it uses.
func Example_topologicalSort() {
	x := ops.NewGraph().Input("x", tensor.Float32)
	for _, n := range ops.Sort(x.Sin().Add(x.Cos())) {
		fmt.Println(n.Name())
	}
	// Output:
	// x
	// sin_1
	// cos_1
	// add_1
}

// A loop can end by a test that is written in Go.
func Example_predicate() {
	check(ops.RegisterPredicate("even", func(inputs []*tensor.Tensor) (bool, error) { return inputs[0].Int(0)%2 == 0, nil }))
	g := ops.NewGraph()
	odd := g.While([]ops.Value{g.Scalar(tensor.Int32, 40)}, nil, func(_ ops.Value, n []ops.Value) (ops.Value, []ops.Value) {
		return n[0].Predicate("even"), []ops.Value{n[0].DivScalar(2)}
	})
	fmt.Println(engine.Evaluate(ctx, nil, odd...))
	// Output: [i32[] [5]] <nil>
}

// An error travels down the expression, and names the file and line that made the node.
func Example_errors() {
	x := ops.NewGraph().Input("x", tensor.Float32, 2, 3)
	loss := x.MatMul(x).Relu().Mean()
	folder := regexp.MustCompile(`at .*/`)
	fmt.Println(folder.ReplaceAllString(loss.Err().Error(), "at "))
	// Output: node "matmul_1" (matmul, made at example_test.go:167): shapes [2,3] and [2,3] do not multiply: a has 3 columns and b has 2 rows
}

// A graph built in Go is saved as a file that the editor opens.
func Example_saving() {
	folder, err := os.MkdirTemp("", "gradwire")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "graph.json")

	doc, err := model.FromGraph(ops.NewGraph().Variable("x", tensor.Vector(4.0, 9)).Sqrt().Named("root"))
	check(err)
	check(doc.Save(path))

	doc, err = model.Open(path)
	check(err)
	target, err := doc.Check(model.Options{}).Find("root")
	check(err)
	root, err := target.Value()
	check(err)
	fmt.Println(engine.Evaluate(ctx, nil, root))
	// Output: [f64[2] [2 3]] <nil>
}

// Each node rounds or wraps its own result, so an overflow shows where it would in any other program.
func Example_elementTypes() {
	g := ops.NewGraph()
	half, err := tensor.Vector[float32](0.1, 300).Convert(tensor.Float16) // Go has no float16
	check(err)
	x, pixels := g.Variable("x", half), g.Variable("pixels", tensor.Vector[uint8](3, 200))
	wide := x.Cast(tensor.Float32)
	results, err := engine.Evaluate(ctx, nil, x.Mul(x), wide.Mul(wide), pixels.SubScalar(9))
	check(err)
	fmt.Println(results)
	fmt.Println(results[0].Float(1), tensor.Data[uint8](results[2])[0])
	// Output:
	// [f16[2] [0.009995 +Inf] f32[2] [0.009995118 90000] u8[2] [250 191]]
	// +Inf 250
}
