package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// residualChain is a document of about that many nodes, with a weight that every layer shares and a bias for each.
func residualChain(b *testing.B, nodes int) []byte {
	g := ops.NewGraph()
	y, shared := g.Zeros("x", tensor.Float32, 2, 4), g.Zeros("shared", tensor.Float32, 4, 4)
	for range nodes / 5 {
		y = y.MatMul(shared).Add(g.Zeros("", tensor.Float32, 4)).Tanh().Add(y)
	}
	doc, err := model.FromGraph(y.Sum().Named("loss"))
	testgraph.Must(b, err)
	return doc.Encode()
}

// stageTimes returns the seconds that deriving, checking and planning take.
func stageTimes(b *testing.B, file []byte) (seconds [3]float64) {
	doc, err := model.Decode(file, "")
	testgraph.Must(b, err)
	runtime.GC()
	last := time.Now()
	lap := func(stage int) { seconds[stage], last = time.Since(last).Seconds(), time.Now() }
	doc, _, err = doc.Derive(model.Options{}, "loss")
	testgraph.Must(b, err)
	lap(0)
	checked := doc.Check(model.Options{})
	lap(1)
	var options exec.Options
	for _, output := range checked.Outputs() {
		v, err := output.Value()
		testgraph.Must(b, err)
		options.Keep = append(options.Keep, v)
	}
	_, err = exec.Compile(engine.Default(), options)
	testgraph.Must(b, err)
	lap(2)
	return seconds
}

// BenchmarkScaling reports how many times as long 100,000 nodes take as 10,000. The aim is at most 15.
func BenchmarkScaling(b *testing.B) {
	files := [][]byte{residualChain(b, 10_000), residualChain(b, 100_000)}
	var totals [2][4]float64
	for b.Loop() {
		// The small one runs ten times, so that both meet as much of the machine's noise.
		for size, repeats := range []int{10, 1} {
			for range repeats {
				for stage, seconds := range stageTimes(b, files[size]) {
					totals[size][stage] += seconds / float64(repeats)
					totals[size][3] += seconds / float64(repeats)
				}
			}
		}
	}
	for stage, name := range []string{"derive", "check", "plan", "total"} {
		b.ReportMetric(totals[1][stage]/totals[0][stage], name+"-ratio")
		b.ReportMetric(totals[1][stage]/float64(b.N), name+"-s")
	}
}

// BenchmarkScalarLoop runs a loop whose pass is a test and two scalar ops.
func BenchmarkScalarLoop(b *testing.B) {
	const passes = 100_000
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Scalar[float32](0.5))
	y := g.For(passes, []ops.Value{x}, func(_ ops.Value, v []ops.Value) []ops.Value { return []ops.Value{v[0].Mul(x).Add(x)} })
	for _, outputs := range [][]ops.Value{y, slices.Concat(y, testgraph.Gradients(b, y[0], x))} {
		b.Run(fmt.Sprint("gradient=", len(outputs) > 1), func(b *testing.B) {
			program, err := engine.Compile(engine.Options{}, outputs...)
			testgraph.Must(b, err)
			defer program.Close()
			for b.Loop() {
				_, err := program.Run(b.Context(), nil)
				testgraph.Must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*passes), "ns/pass")
		})
	}
}
