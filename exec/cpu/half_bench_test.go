//go:build unix

package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// processorTime leaves out the time that other programs take.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testgraph.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkHalfModel runs a stack of gated layers with a tied embedding, of 43 million weights, in each type by turns.
// It reports the least processor time in each half type over the least in float32, on one thread.
func BenchmarkHalfModel(b *testing.B) {
	const words, width, hidden, layers = 16384, 1024, 2816, 3
	noise := testgraph.Noise(rand.New(rand.NewPCG(1, 2)), tensor.Float32, words*width)
	for i := range noise.Len() {
		tensor.Data[float32](noise)[i] /= 32
	}
	dtypes := []tensor.DType{tensor.Float32, tensor.Float16, tensor.Bfloat16}
	for _, tokens := range []int{1, 16, 128} {
		b.Run(fmt.Sprint(tokens, " tokens"), func(b *testing.B) {
			var runs []func() error
			for _, dtype := range dtypes {
				g, all := ops.NewGraph(), noise.Cast(dtype)
				weights := func(rows, cols int) ops.Value {
					return g.Variable("", tensor.Must(tensor.Must(all.Rows(0, rows*cols)).Clone().Reshape(rows, cols)))
				}
				ids, embedding := g.Input("ids", tensor.Int64, tokens), weights(words, width)
				x := embedding.Gather(ids, 0)
				for range layers {
					gate := x.MatMul(weights(width, hidden))
					x = x.Add(gate.Mul(gate.Sigmoid()).Mul(x.MatMul(weights(hidden, width).Transpose())).MatMul(weights(hidden, width)))
				}
				feeds := engine.Feeds{ids: tensor.Zeros(tensor.Int64, tokens)}
				machine := testgraph.Start(b, cpu.New(1), exec.Options{Keep: []ops.Value{x.MatMul(embedding.Transpose())}, Feeds: feeds})
				testgraph.Must(b, machine.Finish(b.Context()))
				runs = append(runs, func() error {
					testgraph.Must(b, machine.Start(exec.Run{Feeds: feeds}))
					return machine.Finish(b.Context())
				})
			}
			runtime.GC()
			least := []time.Duration{time.Hour, time.Hour, time.Hour}
			for b.Loop() {
				for i, run := range runs {
					start := processorTime(b)
					testgraph.Must(b, run())
					least[i] = min(least[i], processorTime(b)-start)
				}
			}
			b.ReportMetric(least[0].Seconds()*1000, "float32-ms")
			for i, dtype := range dtypes[1:] {
				b.ReportMetric(least[i+1].Seconds()/least[0].Seconds(), dtype.String()+"/float32")
			}
		})
	}
}
