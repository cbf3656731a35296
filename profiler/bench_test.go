package profiler

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// It alternates runs of one plan on one machine, recorded and not, and then adds up the nodes of the recorded ones.
func BenchmarkProfilingResNet50(b *testing.B) {
	for _, name := range []string{"plain", "optimized"} {
		b.Run(name, func(b *testing.B) {
			image, scores := testgraph.ResNet50()
			pixels := testgraph.Noise(rand.New(rand.NewPCG(1, 1)), tensor.Float32, image.Type().Shape...)
			options := exec.Options{Keep: []ops.Value{scores}, Feeds: exec.Feeds{image: pixels}, Plain: name == "plain"}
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
