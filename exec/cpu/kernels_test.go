package cpu_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestResultsDoNotDependOnTheThreadCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		g := ops.NewGraph()
		noise := func(shape ...int) ops.Value { return g.Variable("", testgraph.Noise(random, dtype, shape...)) }
		x, filters, scale, weights := noise(9, 4, 45, 47), noise(6, 2, 3, 5), noise(6), noise(6*22*23, 33)
		windows := ops.Attrs{"dims": ops.Int(3), "stride": ops.Int(2)}
		response := x.Dropout(0.1).Convolution(filters, ops.Attrs{"groups": ops.Int(2), "padding": ops.Ints{1, 2}})
		normed, _, _ := response.BatchNormTrain(scale, scale, scale, scale)
		pooled := normed.Gelu().Op("maxpool", windows).Add(normed.Cumsum(2).Op("avgpool", windows))
		logits := pooled.Reshape(9, -1).MatMul(weights).Add(g.Normal(dtype, 9, 33, 200).Softmax(1).Sum(2))
		loss := logits.MulScalar(0.01).LogSumExp().Add(x.Transpose().MatMul(x.Transpose(3, 2, 0, 1)).Mean())
		outputs := append(testgraph.Gradients(t, loss, x, filters, scale, weights), loss)

		want, err := testgraph.Try(t, engine.Options{Device: cpu.New(1)}, nil, outputs...)
		testgraph.Must(t, err)
		for _, threads := range []int{2, 5} {
			got, err := testgraph.Try(t, engine.Options{Device: cpu.New(threads)}, nil, outputs...)
			testgraph.Must(t, err)
			for i := range got {
				if !testgraph.Identical(got[i], want[i]) {
					t.Errorf("%v, %d threads: output %d differs", dtype, threads, i)
				}
			}
		}
	}
}

// Adding up this many tenths in float32, one by one, is wrong by far more than the tolerance.
func TestLongSumsKeepTheirDigits(t *testing.T) {
	const count, taps = 1 << 18, 1 << 14
	g := ops.NewGraph()
	tenths := func(shape ...int) ops.Value { return g.Scalar(tensor.Float32, 0.1).Broadcast(shape...) }
	ones := func(shape ...int) ops.Value { return g.Scalar(tensor.Float32, 1).Broadcast(shape...) }
	overlapping := ops.Attrs{"dims": ops.Int(count), "stride": ops.Int(1), "padding": ops.Int(count - 1)}
	for name, c := range map[string]struct {
		sum  ops.Value
		want float64
	}{
		"sum":             {tenths(count).Sum(), count / 10.0},
		"sum of columns":  {tenths(count, 2).Sum(0), count / 10.0},
		"mean":            {tenths(count).Mean(), 0.1},
		"cumsum":          {tenths(count).Cumsum(0), count / 10.0},
		"sumLike":         {tenths(count).SumLike(ones(1)), count / 10.0},
		"repeatGradient":  {tenths(count).Op("repeatGradient", ops.Attrs{"repetitions": ops.Int(count)}, ones(1)), count / 10.0},
		"gatherGradient":  {tenths(count).Op("gatherGradient", nil, g.Zeros("", tensor.Int32, count), ones(1)), count / 10.0},
		"indexAdd":        {ones(1).IndexAdd(g.Zeros("", tensor.Int32, count), tenths(count), 0), 1 + count/10.0},
		"matmul":          {tenths(2, count).MatMul(ones(count, 2)), count / 10.0},
		"dot":             {tenths(count).MatMul(ones(count)), count / 10.0},
		"softmax":         {ones(count).Pad([]int{0}, []int{1}).Neg().Softmax(0).Sum(), 1},
		"standardize":     {tenths(count).Standardize(1).Node().Output(1), 0.1},
		"squaredError":    {tenths(1, count).SquaredError(ones(1, count)), count * 0.81},
		"avgpool":         {tenths(1, 1, count).Avgpool(count), 0.1},
		"avgpoolGradient": {tenths(1, 1, count).Op("avgpoolGradient", overlapping, ones(1, 1, 1)), count / 10.0},
		"maxpoolGradient": {tenths(1, 1, count).Op("maxpoolGradient", overlapping, ones(1, 1, 1)), count / 10.0},
		"convolution":     {tenths(1, 1, count).Convolution(ones(1, 1, count), nil), count / 10.0},
		"filterGradient":  {tenths(16, 1, taps).Op("filterGradient", nil, ones(16, 1, taps), ones(1, 1, 1)), count / 10.0},
		"convolutionTranspose": {
			tenths(1, 1, taps).ConvolutionTranspose(ones(1, 1, taps), ops.Attrs{"padding": ops.Int(taps - 1)}), taps / 10.0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			results, err := engine.Evaluate(t.Context(), nil, c.sum.MaxElement())
			testgraph.Must(t, err)
			testgraph.Want(t, results[0], c.want)
		})
	}
}

// slidingProduct is a convolution of one group with no padding, as a sum of slices.
func slidingProduct(x, filters ops.Value, stride, dilation int) (response ops.Value) {
	image, size := x.Type().Shape, filters.Type().Shape
	rows, span := image[2]-size[2]+1, image[3]-(size[3]-1)*dilation
	for i := range size[2] {
		for j := range size[3] {
			pixels := x.Slice([]int{0, 0, i, j * dilation}, []int{ops.Open, ops.Open, i + rows, j*dilation + span}, []int{1, 1, 1, stride})
			tap := filters.Slice([]int{0, 0, i, j}, []int{ops.Open, ops.Open, i + 1, j + 1}, nil).Reshape(size[0], size[1])
			term := tap.MatMul(pixels.Transpose(0, 2, 1, 3)).Transpose(0, 2, 1, 3)
			if response.Wired() {
				term = term.Add(response)
			}
			response = term
		}
	}
	return response
}

func TestConvolutionsAcrossBands(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for name, c := range map[string]struct{ image, filters []int }{
		"several bands of rows":  {[]int{2, 24, 41, 60}, []int{3, 24, 3, 4}},
		"several pieces of rows": {[]int{1, 40, 3, 1701}, []int{2, 40, 2, 9}},
		"many taps":              {[]int{2, 1, 18, 50}, []int{2, 1, 17, 16}},
	} {
		t.Run(name, func(t *testing.T) {
			g := ops.NewGraph()
			x := g.Variable("", testgraph.Noise(random, tensor.Float64, c.image...))
			filters := g.Variable("", testgraph.Noise(random, tensor.Float64, c.filters...))
			withGradients := func(y ops.Value) []*tensor.Tensor {
				results, err := engine.Evaluate(t.Context(), nil, append(testgraph.Gradients(t, y.Sin().Sum(), x, filters), y)...)
				testgraph.Must(t, err)
				return results
			}
			attrs := ops.Attrs{"stride": ops.Ints{1, 2}, "dilation": ops.Ints{1, 3}, "padding": ops.Ints{1, 5, 0, 2}}
			got := withGradients(x.Convolution(filters, attrs))
			for i, want := range withGradients(slidingProduct(x.Pad([]int{0, 0, 1, 5}, []int{0, 0, 0, 2}), filters, 2, 3)) {
				testgraph.Must(t, testgraph.Near(got[i], want))
			}
		})
	}
}

func TestALongSignalNeedsLittleWorkingSpace(t *testing.T) {
	g := ops.NewGraph()
	// Unfolded whole, its one row would take 16 terabytes.
	y := g.Zeros("", tensor.Float32, 1, 64, 1<<26).Convolution(g.Zeros("", tensor.Float32, 1, 64, 1024), nil)
	_, err := cpu.New(2).Prepare(y.Node().Call())
	testgraph.Must(t, err)
}

func TestPaddingAndEmptinessCostNothing(t *testing.T) {
	const huge = 1 << 30
	g := ops.NewGraph()
	x, nothing := g.Variable("", tensor.Must(tensor.New([]float32{1, 2, 3, 6}, 1, 1, 2, 2))), g.Zeros("", tensor.Float32, 1<<50, 2, 0)
	wide := ops.Attrs{"dims": ops.Int(huge), "padding": ops.Int(huge / 2)}
	greatest, mean := x.Op("maxpool", wide), x.Op("avgpool", wide)
	rows := nothing.Cumsum(2).Gather(g.Scalar(tensor.Int32, 1), 1).Softmax(0)
	results := testgraph.Run(t, nil, append(testgraph.Gradients(t, greatest.Add(mean).Add(rows.Sum()), x, nothing), greatest, mean)...)
	testgraph.Want(t, results[0], 0.25, 0.25, 0.25, 1.25)
	testgraph.Want(t, results[1])
	testgraph.Want(t, results[2], 6)
	testgraph.Want(t, results[3], 3)
}

// Left to finish, each of these would take many minutes.
func TestOneLongKernelCanBeCancelled(t *testing.T) {
	g := ops.NewGraph()
	signal, window := g.Zeros("", tensor.Float32, 1, 1, 1<<21), g.Zeros("", tensor.Float32, 1, 1, 1<<20)
	for _, y := range []ops.Value{
		signal.Op("avgpool", ops.Attrs{"dims": ops.Int(1 << 20), "stride": ops.Int(1)}),
		signal.Convolution(window, nil),
		signal.ConvolutionTranspose(window, nil),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := engine.Evaluate(ctx, nil, y); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v gave the error %v", y.Node(), err)
		}
		cancel()
	}
}
