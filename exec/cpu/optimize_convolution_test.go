package cpu_test

import (
	"fmt"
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

// imageNet builds the same random network in either float type. In float64 it runs on the general kernels alone.
type imageNet struct {
	*ops.Graph
	random  *rand.Rand
	dtype   tensor.DType
	weights []ops.Value
	images  []ops.Value
}

func newImageNet(seed uint64, dtype tensor.DType) *imageNet {
	return &imageNet{Graph: ops.NewGraph(), random: rand.New(rand.NewPCG(seed, 8)), dtype: dtype}
}

func (n *imageNet) oneOf(choices ...int) int { return choices[n.random.IntN(len(choices))] }

func (n *imageNet) noise(shape ...int) *tensor.Tensor {
	return tensor.Must(testgraph.Noise(n.random, tensor.Float32, shape...).Convert(n.dtype))
}

func (n *imageNet) weight(shape ...int) ops.Value {
	n.weights = append(n.weights, n.Variable("", n.noise(shape...)))
	return n.weights[len(n.weights)-1]
}

// perAxis returns the sizes a and b, followed by size for each spatial axis of x.
func perAxis(x ops.Value, a, b, size int) []int {
	shape := []int{a, b}
	for range x.Type().Rank() - 2 {
		shape = append(shape, size)
	}
	return shape
}

func (n *imageNet) convolution(x ops.Value, groups, filters, taps, stride int) ops.Value {
	shape := tensor.Shape(perAxis(x, filters, x.Type().Shape[1]/groups, taps))
	attrs := ops.Attrs{"groups": ops.Int(groups), "padding": ops.Int(taps / 2), "stride": ops.Int(stride)}
	return x.Convolution(n.weight(shape...).MulScalar(1/math.Sqrt(float64(shape[1:].Size()))), attrs)
}

// finish applies some of what usually follows a convolution.
func (n *imageNet) finish(x ops.Value) ops.Value {
	channels := x.Type().Shape[1]
	vector := func() ops.Value { return n.weight(channels) }
	for _, step := range []func() ops.Value{
		func() ops.Value { return x.Op("addBias", nil, vector()) },
		func() ops.Value {
			return x.Op("batchNormInference", nil, vector(), vector(), vector(), vector().AddScalar(2))
		},
		func() ops.Value { return x.Scalar(1).Sub(x).MulScalar(0.5) },
		func() ops.Value { return n.like(x).Add(x) },
		func() ops.Value { return x.Relu() },
		func() ops.Value { return x.Clip(-0.25, 0.5) },
		func() ops.Value { return x.Mul(x.Sigmoid()) },
		func() ops.Value { return x.Mul(x.MulScalar(2).AddScalar(0.5).Clip(0, 1)) },
		func() ops.Value { return x.GtScalar(0.1*float64(n.oneOf(0, 0, 1))).Where(x, x.MulScalar(0.25)) },
	} {
		if n.random.IntN(4) == 0 {
			x = step()
			n.images = append(n.images, x)
		}
	}
	return x
}

// like returns an earlier image of the same shape as x, or else x.
func (n *imageNet) like(x ops.Value) ops.Value {
	for _, image := range n.images {
		if image.Type().Shape.Equal(x.Type().Shape) {
			return image
		}
	}
	return x
}

func (n *imageNet) layer(x ops.Value) ops.Value {
	shape := x.Type().Shape
	channels, spatial := shape[1], ops.Ints{2, 3}[:len(shape)-2]
	switch n.random.IntN(14) {
	case 0:
		return n.finish(n.convolution(x, channels, channels, 3, 1))
	case 1:
		filters := n.weight(perAxis(x, channels, 10, 3)...).MulScalar(0.2)
		return n.finish(x.ConvolutionTranspose(filters, ops.Attrs{"stride": ops.Int(1 + 12/max(shape[2], 12)), "padding": ops.Int(1)}))
	case 2, 3:
		// Equal elements would leave the choice of the greatest to rounding.
		op := []string{"maxpool", "avgpool"}[n.random.IntN(2)]
		if x = x.Add(n.weight(shape...)); n.random.IntN(2) == 0 {
			x = x.Relu()
		}
		return x.Op(op, ops.Attrs{"dims": ops.Int(n.oneOf(2, 3)), "stride": ops.Int(n.oneOf(1, 2)), "padding": ops.Int(1)})
	case 4:
		squeezed := x.Op("mean", ops.Attrs{"axes": spatial, "keepDims": ops.Bool(true)})
		return x.Mul(n.finish(n.convolution(squeezed, 1, channels, 1, 1)))
	case 5:
		return x.Op("concat", ops.Attrs{"axis": ops.Int(n.oneOf(0, 1, 1, -1))}, n.like(x))
	case 6:
		x = x.Op("concat", ops.Attrs{"axis": ops.Int(1)}, n.weight(shape...))
		parted := x.Reshape(append([]int{shape[0], 2, channels}, shape[2:]...)...)
		return parted.Transpose([]int{0, 2, 1, 3, 4}[:len(shape)+1]...).ReshapeLike(x)
	case 7:
		return x.Pad(perAxis(x, 0, 1, 2), perAxis(x, 0, 0, 1)).Slice([]int{0, 1, 1}, nil, []int{1, n.oneOf(1, 2), n.oneOf(1, 2, -1)})
	case 8:
		return x.Gather(n.Constant(tensor.Must(tensor.New([]int32{0, -1, 0, 0, -1, -1}, 3, 2))), 2).Mean(3)
	case 9:
		last, first := []int{0, 2, 1}, []int{0, 2, 1}
		if len(shape) == 4 {
			last, first = []int{0, 2, 3, 1}, []int{0, 3, 1, 2}
		}
		return x.Transpose(last...).Softmax(-1).Transpose(first...).Add(x)
	case 10:
		return x.Sub(x.Mean(n.oneOf(0, 1, 2)).Mean()).Mul(n.weight(shape[len(shape)-1]))
	}
	return n.finish(n.convolution(x, 1, n.oneOf(3, 16, 20), n.oneOf(1, 3, 3, 5), n.oneOf(1, 1, 1, 2)))
}

// outputs returns the last image, one on the way, and perhaps the gradients of a loss.
func (n *imageNet) outputs(t *testing.T) (engine.Feeds, []ops.Value) {
	shape := []int{n.oneOf(1, 2), n.oneOf(1, 3, 16), n.oneOf(5, 15), n.oneOf(1, 16)}[:n.oneOf(3, 4, 4, 4)]
	input := n.Input("x", n.dtype, shape...)
	x := n.finish(n.convolution(input, 1, 16, 3, 1))
	for range 5 {
		x = n.layer(x)
		n.images = append(n.images, x)
	}
	outputs := []ops.Value{x, n.images[n.random.IntN(len(n.images))]}
	if n.random.IntN(3) == 0 {
		outputs = append(outputs, testgraph.Gradients(t, x.Sin().Mean(), append(n.weights, input)...)...)
	}
	return engine.Feeds{input: n.noise(shape...)}, outputs
}

// compareWithFloat64 runs a network in float32, both optimised and plain.
func compareWithFloat64(t *testing.T, seed uint64, build func(*imageNet) (engine.Feeds, []ops.Value)) {
	t.Helper()
	feeds, outputs := build(newImageNet(seed, tensor.Float64))
	want, err := testgraph.Try(t, engine.Options{Device: cpu.New(1), Plain: true}, feeds, outputs...)
	testgraph.Must(t, err)
	feeds, outputs = build(newImageNet(seed, tensor.Float32))
	for _, plain := range []bool{false, true} {
		got, err := testgraph.Try(t, engine.Options{Device: cpu.New(2), Plain: plain}, feeds, outputs...)
		testgraph.Must(t, err)
		for i := range got {
			if err := testgraph.Near(got[i], want[i]); err != nil {
				t.Fatalf("seed %d, plain %v, output %d: %v", seed, plain, i, err)
			}
		}
	}
}

func TestRandomImageNetworksAgreeWithFloat64(t *testing.T) {
	for seed := range uint64(150) {
		compareWithFloat64(t, seed, func(n *imageNet) (engine.Feeds, []ops.Value) { return n.outputs(t) })
	}
}

func TestLayersAreFusedAndKeepTheirLayout(t *testing.T) {
	n := newImageNet(1, tensor.Float32)
	input := n.Input("x", n.dtype, 1, 8, 6, 6)
	layer := func(x ops.Value) ops.Value { return n.convolution(x, 1, 8, 1, 1) }
	first := layer(input).Op("batchNormInference", nil, n.weight(8), n.weight(8), n.weight(8), n.weight(8).Abs()).Clip(0, 6)
	x := layer(layer(first).Add(first).Relu())
	x = layer(x.Mul(x.Sigmoid()))
	x = layer(x.Mul(x.MulScalar(0.2).AddScalar(0.5).Clip(0, 1)))
	x = x.GtScalar(0).Where(x, x.MulScalar(0.1)).Maxpool(2)
	feeds := engine.Feeds{input: n.noise(1, 8, 6, 6)}
	plan, err := exec.Compile(cpu.New(2), exec.Options{Keep: []ops.Value{x}, Feeds: feeds})
	testgraph.Must(t, err)
	machine := exec.NewMachine(plan)
	defer machine.Close()
	run := func() {
		testgraph.Must(t, machine.Start(exec.Run{Feeds: feeds}))
		testgraph.Must(t, machine.Finish(t.Context()))
	}
	if allocations := testing.AllocsPerRun(5, run); allocations > 0 {
		t.Errorf("a steady run allocates %v times", allocations)
	}
	var got []string
	steps := plan.Steps()
	machine.Observe(func(span exec.Span) { got = append(got, steps[span.Step].Label) })
	run()
	want := []string{
		"transpose", "convolution + bias + scale + clip", "convolution + residual + relu", "convolution + swish",
		"convolution + hard swish", "convolution + leaky relu", "maxpool", "transpose",
	}
	if got = slices.DeleteFunc(got, func(label string) bool { return label == "variable" }); !slices.Equal(got, want) {
		t.Errorf("a steady run has the steps %q, want %q", got, want)
	}
}

func TestAChoiceAfterTheGradientOfAPool(t *testing.T) {
	for _, floorAndFill := range [][2]float64{{0, 0}, {0.5, 0}, {0.25, 3}} {
		compareWithFloat64(t, 1, func(n *imageNet) (engine.Feeds, []ops.Value) {
			x := n.Input("x", n.dtype, 2, 11, 6, 6)
			gradient := n.weight(2, 11, 5, 5).Op("maxpoolGradient", ops.Attrs{"dims": ops.Int(2), "stride": ops.Int(1)}, x)
			feeds := engine.Feeds{x: n.noise(2, 11, 6, 6)}
			return feeds, []ops.Value{x.LteScalar(floorAndFill[0]).Where(x.Scalar(floorAndFill[1]), gradient)}
		})
	}
}

// The layer is large enough for Winograd's method on all three sides.
func TestNaNAndInfinityStayWhereADirectSumLeavesThem(t *testing.T) {
	for _, bad := range []float64{0, math.NaN(), math.Inf(1)} {
		for side, name := range []string{"image", "filters", "gradient"} {
			t.Run(fmt.Sprint(bad, " in the ", name), func(t *testing.T) {
				compareWithFloat64(t, 1, func(n *imageNet) (engine.Feeds, []ops.Value) {
					data := []*tensor.Tensor{n.noise(4, 16, 20, 20), n.noise(16, 16, 3, 3), n.noise(4, 16, 20, 20)}
					if n.dtype == tensor.Float32 {
						tensor.Data[float32](data[side])[441] = float32(bad)
					} else {
						tensor.Data[float64](data[side])[441] = bad
					}
					x, filters := n.Input("x", n.dtype, 4, 16, 20, 20), n.Variable("", data[1])
					y := x.Convolution(filters.MulScalar(0.05), ops.Attrs{"padding": ops.Int(1)})
					loss := y.Mul(n.Variable("", data[2])).Sum()
					return engine.Feeds{x: data[0]}, append(testgraph.Gradients(t, loss, x, filters), y.Relu())
				})
			})
		}
	}
}
