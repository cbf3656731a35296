package profiler

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// resNet50 has random weights, and is fed one image.
func resNet50() exec.Options {
	g, random := ops.NewGraph(), rand.New(rand.NewPCG(1, 1))
	noise := func(shape ...int) ops.Value { return g.Constant(testgraph.Noise(random, tensor.Float32, shape...)) }
	layer := func(x ops.Value, channels, size, stride int) ops.Value {
		inputs := x.Type().Shape[1]
		y := x.Convolution(noise(channels, inputs, size, size), ops.Attrs{"stride": ops.Ints{stride, stride}, "padding": ops.Ints{size / 2, size / 2}})
		variance := noise(channels).Abs().AddScalar(float64(inputs * size * size / 16)).AddScalar(1)
		return y.BatchNormInference(noise(channels), noise(channels), noise(channels), variance)
	}
	image := g.Input("image", tensor.Float32, 1, 3, 224, 224)
	x := layer(image, 64, 7, 2).Relu().Op("maxpool", ops.Attrs{"dims": ops.Ints{3, 3}, "stride": ops.Ints{2, 2}, "padding": ops.Ints{1, 1}})
	for stage, blocks := range []int{3, 4, 6, 3} {
		for block := range blocks {
			width, stride, shortcut := 64<<stage, 1, x
			if block == 0 {
				stride = min(stage+1, 2)
				shortcut = layer(x, 4*width, 1, stride)
			}
			x = layer(layer(layer(x, width, 1, 1).Relu(), width, 3, stride).Relu(), 4*width, 1, 1).Add(shortcut).Relu()
		}
	}
	return exec.Options{
		Keep:  []ops.Value{x.Mean(2, 3).MatMul(noise(2048, 1000)).Add(noise(1000))},
		Feeds: exec.Feeds{image: testgraph.Noise(random, tensor.Float32, 1, 3, 224, 224)},
	}
}

// It alternates runs of one plan on one machine, recorded and not, and then adds up the nodes of the recorded ones.
func BenchmarkProfilingResNet50(b *testing.B) {
	for _, name := range []string{"plain", "optimized"} {
		b.Run(name, func(b *testing.B) {
			options := resNet50()
			options.Plain = name == "plain"
			plan, err := exec.Compile(engine.Default(), options)
			testgraph.Must(b, err)
			machine, r := exec.NewMachine(plan), newRecorder(plan.Steps(), 1)
			defer machine.Close()
			run := func(report func(exec.Span)) time.Duration {
				machine.Observe(report)
				took, err := timeRun(b.Context(), machine, exec.Run{Feeds: options.Feeds})
				testgraph.Must(b, err)
				return took
			}
			r.begin(&r.warmUp)
			run(r.add)
			var bare, ratios []float64
			for b.Loop() {
				without := run(nil)
				r.samples = append(r.samples, &sample{})
				r.begin(r.samples[len(r.samples)-1])
				r.current.total = run(r.add)
				bare, ratios = append(bare, float64(without)), append(ratios, float64(r.current.total)/float64(without))
			}
			var nodes time.Duration
			for _, row := range newReport(r, options, nil, 0).Nodes {
				nodes += row.Median
			}
			within, _ := summarize(r.series(func(s *sample) (share float64) {
				for _, took := range s.took {
					share += float64(took) / float64(s.total)
				}
				return share
			}))
			total, _ := summarize(bare)
			ratio, _ := summarize(ratios)
			b.ReportMetric(total/1e6, "ms-unprofiled")
			b.ReportMetric(100*(ratio-1), "%-added")
			b.ReportMetric(100*float64(nodes)/total, "%-in-medians")
			b.ReportMetric(100*within, "%-in-nodes")
		})
	}
}
