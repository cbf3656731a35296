package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// grower adds random products, moves, pointwise ops and reductions to a graph. One seed gives one graph, whatever the element type.
type grower struct {
	*rand.Rand
	graph  *ops.Graph
	dtype  tensor.DType
	feeds  engine.Feeds
	values []ops.Value
}

func oneOf[T any](r *grower, choices ...T) T { return choices[r.IntN(len(choices))] }

// source returns a weight or an input.
func (r *grower) source(shape ...int) ops.Value {
	data := tensor.Must(testgraph.Noise(r.Rand, tensor.Float32, shape...).Convert(r.dtype))
	v := r.graph.Variable("", data)
	if len(r.feeds) == 0 || r.IntN(2) == 0 {
		r.feeds[v] = data
	}
	return v
}

// partner returns an old value of x's shape, or a new one that broadcasts to it.
func (r *grower) partner(x ops.Value) ops.Value {
	shape := x.Type().Shape
	if old := oneOf(r, r.values...); old.Type().Shape.Equal(shape) {
		return old
	}
	shape = slices.Clone(shape[r.IntN(len(shape)+1):])
	if len(shape) > 0 && r.IntN(3) == 0 {
		shape[r.IntN(len(shape))] = 1
	}
	return r.source(shape...)
}

func (r *grower) pointwise(x ops.Value) ops.Value {
	a, b := x, r.partner(x)
	if r.IntN(2) == 0 {
		a, b = b, a
	}
	switch r.IntN(6) {
	case 0, 1:
		return x.Op(oneOf(r, "tanh", "sigmoid", "relu", "gelu", "sin", "neg", "abs", "erf"), nil)
	case 2:
		// Either choice gives the same at a tie, so that rounding cannot make a jump.
		return a.Op("lt", ops.Attrs{"dtype": ops.DType(oneOf(r, tensor.Bool, r.dtype, tensor.Int64))}, b).Where(a, b)
	}
	return a.Op(oneOf(r, "add", "add", "sub", "mul", "max"), nil, b)
}

func (r *grower) move(x ops.Value) ops.Value {
	shape := x.Type().Shape
	axis := r.IntN(len(shape))
	size := shape[axis]
	switch r.IntN(7) {
	case 0, 1:
		return x.Transpose(r.Perm(len(shape))...)
	case 2:
		start, stop, step := make([]int, len(shape)), slices.Repeat([]int{ops.Open}, len(shape)), slices.Repeat([]int{1}, len(shape))
		if start[axis], step[axis] = r.IntN(size)/2, oneOf(r, 1, 1, 2, -1); step[axis] < 0 {
			start[axis] = size - 1
		}
		return x.Slice(start, stop, step)
	case 3:
		return x.Gather(r.graph.Scalar(tensor.Int64, float64(r.IntN(2*size)-size)), axis)
	case 4:
		part := oneOf(r, 1, 2, 4)
		if size%part != 0 {
			part = 1
		}
		return x.Reshape(slices.Replace(slices.Clone(shape), axis, axis+1, part, size/part)...)
	case 5:
		return x.Reshape(append(slices.Clone(shape[:axis]), -1)...)
	}
	return x.ExpandDims(axis).Broadcast(slices.Insert(slices.Clone(shape), axis, 2)...)
}

func (r *grower) product(x ops.Value) ops.Value {
	shape, flipA, flipB := x.Type().Shape, r.IntN(3) == 0, r.IntN(2) == 0
	depth, batch := shape[len(shape)-1], shape[:max(len(shape)-2, 0)]
	if flipA && len(shape) > 1 {
		depth = shape[len(shape)-2]
	}
	if r.IntN(2) == 0 {
		batch = nil
	}
	cols := oneOf(r, 1, 5, 32, 40, 70)
	var other ops.Value
	switch {
	case len(shape) > 1 && shape[len(shape)-1]*shape[len(shape)-2]/depth < 100 && r.IntN(5) == 0:
		other, flipB = x, !flipA
	case flipB:
		other = r.source(append(slices.Clone(batch), cols, depth)...)
	case len(batch) == 0 && r.IntN(2) == 0:
		other = r.source(cols, depth).Transpose()
	default:
		other = r.source(append(slices.Clone(batch), depth, cols)...)
	}
	y := x.Op("matmul", ops.Attrs{"transposeA": ops.Bool(flipA), "transposeB": ops.Bool(flipB)}, other)
	if rank := y.Type().Rank(); rank > 2 && r.IntN(3) == 0 {
		y = y.SumLike(r.graph.Zeros("", r.dtype, y.Type().Shape[rank-oneOf(r, 2, 2, 1):]...))
		depth *= x.Type().Shape.Size() / depth
	}
	if r.IntN(2) == 0 {
		y = y.Add(r.partner(y))
	}
	return y.MulScalar(1 / math.Sqrt(float64(depth)))
}

// reduction keeps its values near 1, as the other steps do, so that float32 can follow float64 to the end.
func (r *grower) reduction(x ops.Value) ops.Value {
	axis := r.IntN(x.Type().Rank())
	return oneOf(r, x.Softmax(axis), x.LogSoftmax(axis).MulScalar(0.125), x.Mean(axis), x.MaxElement(axis),
		x.LogSumExp(axis).MulScalar(0.125), x.Standardize(0.1, axis))
}

func randomGraph(seed uint64, dtype tensor.DType) (engine.Feeds, []ops.Value) {
	r := &grower{Rand: rand.New(rand.NewPCG(seed, 8)), graph: ops.NewGraph(), dtype: dtype, feeds: engine.Feeds{}}
	r.values = []ops.Value{r.source(oneOf(r, 1, 2, 3), oneOf(r, 1, 7, 24, 40), oneOf(r, 1, 3, 16, 36, 130))}
	for range 14 {
		x := r.values[len(r.values)-1]
		if r.IntN(5) == 0 {
			x = oneOf(r, r.values...)
		}
		grow := oneOf(r, r.pointwise, r.pointwise, r.pointwise, r.move, r.move, r.move, r.product, r.product, r.reduction)
		if x.Type().Rank() == 0 {
			grow = r.pointwise
		}
		if y := grow(x); y.Type().Shape.Size() <= 1<<15 && y.Type().Rank() <= 6 {
			r.values = append(r.values, y)
		}
	}
	return r.feeds, []ops.Value{r.values[len(r.values)-1], oneOf(r, r.values...)}
}

func TestOptimisedAndPlainPlansAgreeOnRandomGraphs(t *testing.T) {
	one, three := cpu.New(1), cpu.New(3)
	for seed := range uint64(400) {
		run := func(dtype tensor.DType, options engine.Options) []*tensor.Tensor {
			feeds, outputs := randomGraph(seed, dtype)
			results, err := testgraph.Try(t, options, feeds, outputs...)
			testgraph.Must(t, err)
			return results
		}
		// In float64 and plain, none of the assembly and none of the rewrites is used.
		want, got := run(tensor.Float64, engine.Options{Device: one, Plain: true}), run(tensor.Float32, engine.Options{Device: one})
		for name, results := range map[string][]*tensor.Tensor{
			"optimised": got,
			"plain":     run(tensor.Float32, engine.Options{Device: three, Plain: true}),
			"float64":   run(tensor.Float64, engine.Options{Device: three}),
		} {
			for i := range results {
				if err := testgraph.Near(results[i], want[i]); err != nil {
					t.Errorf("seed %d, %s, output %d: %v", seed, name, i, err)
				}
			}
		}
		if !slices.EqualFunc(run(tensor.Float32, engine.Options{Device: three}), got, testgraph.Identical) {
			t.Errorf("seed %d: three threads differ from one", seed)
		}
	}
}

// attentionBlock has every kind of step that the optimiser makes.
func attentionBlock() (engine.Feeds, ops.Value) {
	const tokens, heads, width = 96, 4, 64
	random, g := rand.New(rand.NewPCG(4, 4)), ops.NewGraph()
	noise := func(shape ...int) ops.Value { return g.Variable("", testgraph.Noise(random, tensor.Float32, shape...)) }
	x := noise(tokens, width)
	parts := x.MatMul(noise(3*width, width).Transpose()).Add(noise(3*width)).Reshape(tokens, 3, heads, -1).Transpose(1, 2, 0, 3)
	part := func(i float64) ops.Value { return parts.Gather(g.Scalar(tensor.Int64, i), 0) }
	mixed := part(0).MatMul(part(1).Transpose(0, 2, 1)).MulScalar(0.25).Softmax(-1).MatMul(part(2))
	y := mixed.Transpose(1, 0, 2).Reshape(tokens, width).MatMul(noise(width, width)).Add(x).Standardize(1e-5, -1).Mul(noise(width)).Gelu()
	return engine.Feeds{x: x.Node().Stored()}, y.MatMul(noise(width, 1024))
}

func TestAnAttentionBlockTakesFewSteps(t *testing.T) {
	feeds, y := attentionBlock()
	plan, err := exec.Compile(cpu.New(2), exec.Options{Keep: []ops.Value{y}, Feeds: feeds})
	testgraph.Must(t, err)
	var labels []string
	for _, s := range plan.Steps() {
		if !s.Folded && s.Bytes > 0 {
			labels = append(labels, s.Label)
		}
	}
	want := []string{
		"matmul + add", "matmul + mul", "softmax", "matmul", "transpose", "matmul + add", "standardize", "mul + gelu", "matmul",
	}
	if !slices.Equal(labels, want) {
		t.Errorf("the steps are %q, want %q", labels, want)
	}
}

func TestTheGradientOfSharedWeightsIsOneProduct(t *testing.T) {
	random, g := rand.New(rand.NewPCG(6, 6)), ops.NewGraph()
	x := g.Variable("", testgraph.Noise(random, tensor.Float32, 3, 2, 5, 7))
	weights := g.Variable("", testgraph.Noise(random, tensor.Float32, 7, 4))
	gradient := testgraph.Gradients(t, x.MatMul(weights).Sin().Sum(), weights)
	testgraph.Run(t, nil, gradient...)
	plan, err := exec.Compile(cpu.New(1), exec.Options{Keep: gradient})
	testgraph.Must(t, err)
	if steps := plan.Steps(); steps[len(steps)-1].Label != "matmul + sumLike" {
		t.Errorf("the last step is %q", steps[len(steps)-1].Label)
	}
}

func TestAWeightThatChangesIsPackedAgain(t *testing.T) {
	g := ops.NewGraph()
	x, stored := g.Zeros("x", tensor.Float32, 1, 1), tensor.Zeros(tensor.Float32, 1, 40)
	program, err := engine.Compile(engine.Options{}, x.MatMul(g.Variable("", stored)).Sum())
	testgraph.Must(t, err)
	defer program.Close()
	for _, weight := range []float32{1, 5} {
		tensor.Data[float32](stored)[39] = weight
		stored.Changed()
		results, err := program.Run(t.Context(), engine.Feeds{x: tensor.Must(tensor.New([]float32{2}, 1, 1))})
		testgraph.Must(t, err)
		testgraph.Want(t, results[0], 2*float64(weight))
	}
}
