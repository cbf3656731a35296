package cpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// BenchmarkKernels times steps that are bound by memory, on a million float32.
func BenchmarkKernels(b *testing.B) {
	random, g := rand.New(rand.NewPCG(1, 1)), ops.NewGraph()
	noise := func(shape ...int) ops.Value { return g.Variable("", testgraph.Noise(random, tensor.Float32, shape...)) }
	x, narrow, images := noise(1024, 1024), noise(1<<18, 4), noise(16, 256, 16, 16)
	mean := noise(1024, 1024).MulScalar(0.9).Add(x.MulScalar(0.1))
	square := noise(1024, 1024).Abs().MulScalar(0.999).Add(x.Mul(x).MulScalar(0.001))
	weights := noise(1024, 1024).Sub(mean.MulScalar(0.001).Div(square.Sqrt().AddScalar(1e-8)))
	concat := g.Add(ops.Spec{Op: "concat", Inputs: []ops.Value{images, images}, Attrs: ops.Attrs{"axis": ops.Int(1)}}).Output(0)
	for _, c := range []struct {
		name    string
		outputs []ops.Value
	}{
		{"adam", []ops.Value{mean, square, weights}},
		{"add a row", []ops.Value{x.Add(noise(1024))}},
		{"add a short row", []ops.Value{narrow.Add(noise(4))}},
		{"add a column to short rows", []ops.Value{narrow.Add(noise(1<<18, 1))}},
		{"add by channel", []ops.Value{images.Add(noise(256, 1, 1))}},
		{"transpose", []ops.Value{x.Transpose()}},
		{"transpose short rows", []ops.Value{narrow.Transpose()}},
		{"concat", []ops.Value{concat}},
		{"sum", []ops.Value{x.Sum()}},
		{"sum of columns", []ops.Value{x.Sum(0)}},
		{"sum of short rows", []ops.Value{narrow.Sum(1)}},
		{"sum of few columns", []ops.Value{narrow.Sum(0)}},
		{"greatest of columns", []ops.Value{x.MaxElement(0)}},
		{"softmax", []ops.Value{x.Softmax(1)}},
		{"softmax of short rows", []ops.Value{narrow.Softmax(1)}},
		{"softmax by channel", []ops.Value{images.Softmax(1)}},
		{"logSumExp", []ops.Value{x.LogSumExp(1)}},
		{"standardize", []ops.Value{x.Standardize(1e-5, 1)}},
		{"standardize columns", []ops.Value{x.Standardize(1e-5, 0)}},
		{"softplus", []ops.Value{x.Op("softplus", nil)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			machine := testgraph.Start(b, engine.Default(), exec.Options{Keep: c.outputs})
			for b.Loop() {
				testgraph.Must(b, machine.Start(exec.Run{}))
				testgraph.Must(b, machine.Finish(b.Context()))
			}
		})
	}
}
