package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// agreeOnEachElement compares the optimised plan with the plain one.
// Each element has a tolerance of its own, so a large one excuses no other.
func agreeOnEachElement(t *testing.T, feeds engine.Feeds, values ...ops.Value) {
	t.Helper()
	want, wantErr := testgraph.Try(t, engine.Options{Plain: true}, feeds, values...)
	got, err := testgraph.Try(t, engine.Options{}, feeds, values...)
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("the error is %v, want %v", err, wantErr)
	}
	for k := range want {
		for i := range want[k].Len() {
			a, b := got[k].Float(i), want[k].Float(i)
			if a != b && !(math.IsNaN(a) && math.IsNaN(b)) && !(math.Abs(a-b) <= 1e-3*(1+math.Abs(b))) {
				t.Errorf("element %d of value %d is %v, and %v in the plain plan", i, k, a, b)
				break
			}
		}
	}
}

// The layer is large enough for Winograd's method on all three sides. The outlier is on an edge, which only some taps meet.
func TestAnOutlierReachesOnlyTheSumsThatHoldIt(t *testing.T) {
	for _, outlier := range []float32{1e2, 1e3, 1e4, 1e5, 1e6, 1e9, 1e20, 3e38} {
		for side, name := range []string{"image", "filters", "gradient"} {
			t.Run(fmt.Sprint(outlier, " in the ", name), func(t *testing.T) {
				n := newImageNet(1, tensor.Float32)
				data := []*tensor.Tensor{n.noise(4, 16, 20, 20), n.noise(16, 16, 3, 3), n.noise(4, 16, 20, 20)}
				tensor.Data[float32](data[side])[402] = outlier
				x, filters := n.Input("x", n.dtype, 4, 16, 20, 20), n.Variable("", data[1])
				y := x.Convolution(filters.MulScalar(0.2), ops.Attrs{"padding": ops.Int(1)})
				gradients := testgraph.Gradients(t, y.Mul(n.Variable("", data[2])).Sum(), x, filters)
				agreeOnEachElement(t, engine.Feeds{x: data[0]}, append(gradients, y)...)
			})
		}
	}
}

func TestSumsAfterAConvolutionKeepTheirOrder(t *testing.T) {
	g := ops.NewGraph()
	x := g.Input("x", tensor.Float32, 1, 1, 1, 2)
	large, small := g.Variable("", tensor.Scalar[float32](1e9)), g.Variable("", tensor.Scalar[float32](0.25))
	y := func() ops.Value {
		return x.Convolution(g.Variable("", tensor.Must(tensor.New([]float32{1}, 1, 1, 1, 1))), nil)
	}
	feeds := engine.Feeds{x: tensor.Must(tensor.New([]float32{1e9, 1e9}, 1, 1, 1, 2))}
	for _, v := range []ops.Value{
		y().Sub(large).Add(small), y().Add(y().Scalar(0)).Sub(large).Add(small), y().MulScalar(1).Sub(large).Add(small),
	} {
		got, err := testgraph.Try(t, engine.Options{}, feeds, v)
		testgraph.Must(t, err)
		testgraph.Want(t, got[0], 0.25, 0.25)
	}
}

func TestNoRewriteSpreadsAnOutlier(t *testing.T) {
	for seed := range uint64(400) {
		graph, random := testgraph.NewMixed(seed, tensor.Float32), rand.New(rand.NewPCG(seed, 15))
		if data := graph.Data[random.IntN(len(graph.Data))]; data.DType() == tensor.Float32 && data.Len() > 1 {
			tensor.Data[float32](data)[random.IntN(data.Len())] = 1e9
			t.Run(fmt.Sprint(seed), func(t *testing.T) { agreeOnEachElement(t, graph.Feeds, graph.Outputs...) })
		}
	}
}
