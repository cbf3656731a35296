package debugger_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

var modelPath = flag.String("model", "", "a model for BenchmarkWatchingForNaN, in place of ResNet-50 with random weights")

func opened(b *testing.B, checked *model.Checked, optimized bool) *debugger.Session {
	s, err := debugger.Open(checked, debugger.Options{Device: engine.Default(), Optimized: optimized})
	testgraph.Must(b, err)
	b.Cleanup(s.Close)
	return s
}

func timed(b *testing.B, s *debugger.Session, move api.Move) (api.Stop, float64) {
	began := time.Now()
	stop, err := s.Move(b.Context(), move)
	testgraph.Must(b, err)
	return stop, time.Since(began).Seconds() * 1000
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

func watchedModel(b *testing.B) (*model.Document, error) {
	if *modelPath == "" {
		_, scores := testgraph.ResNet50()
		return model.FromGraph(scores)
	}
	doc, _, err := graphfile.Open(b.Context(), *modelPath, nil)
	return doc, err
}

// It alternates runs of one plan with the watch and without.
func BenchmarkWatchingForNaN(b *testing.B) {
	doc, err := watchedModel(b)
	testgraph.Must(b, err)
	unfed, data := doc.Check(model.Options{}), map[*model.Node]*tensor.Tensor{}
	for _, e := range unfed.Entries {
		if feed.Unfed(unfed, e) {
			data[e.Node], err = feed.Random(unfed, e, 1)
			testgraph.Must(b, err)
		}
	}
	checked := doc.Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return data[n], nil }})
	for _, plan := range []string{"plain", "optimized"} {
		b.Run(plan, func(b *testing.B) {
			s, times := opened(b, checked, plan == "optimized"), map[bool][]float64{}
			for b.Loop() {
				for _, watch := range []bool{true, false} {
					testgraph.Must(b, s.SetBreakpoints(b.Context(), api.Breakpoints{NaN: watch}))
					_, err := s.Restart(b.Context())
					testgraph.Must(b, err)
					stop, took := timed(b, s, api.Continue)
					if times[watch] = append(times[watch], took); !stop.Ended() {
						b.Fatalf("it stopped at %s", stop.At)
					}
				}
			}
			b.ReportMetric(median(times[false]), "ms-unwatched")
			b.ReportMetric(100*(median(times[true])/median(times[false])-1), "%-added")
		})
	}
}

// It steps back once from each of many places, all over the loop.
func BenchmarkStepBackInAMillionPasses(b *testing.B) {
	s := opened(b, doctest.Parse(b, `x = constant = 1; n = int = 1000000; loop = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn; next = cos v; out next; end`).Check(model.Options{}), false)
	end, whole := timed(b, s, api.Continue)
	random := rand.New(rand.NewPCG(1, 1))
	var times []float64
	for b.Loop() {
		_, took := timed(b, s, api.Back)
		times = append(times, took)
		_, err := s.Seek(b.Context(), random.IntN(end.Steps))
		testgraph.Must(b, err)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(whole, "ms-whole-run")
	b.ReportMetric(median(times), "ms-median")
	b.ReportMetric(slices.Max(times), "ms-worst")
	b.ReportMetric(float64(memory.Sys)/(1<<20), "MB-process")
}

func BenchmarkAStopAmong100000Nodes(b *testing.B) {
	var source strings.Builder
	source.WriteString("n0 = constant = 1\n")
	for i := 1; i < 100_000; i++ {
		fmt.Fprintf(&source, "n%d = cos n%d\n", i, i-1)
	}
	s := opened(b, doctest.Parse(b, source.String()).Check(model.Options{}), false)
	_, err := s.Seek(b.Context(), 50_000)
	testgraph.Must(b, err)
	for _, move := range []api.Move{api.Into, api.Back} {
		b.Run(map[api.Move]string{api.Into: "forward", api.Back: "back"}[move], func(b *testing.B) {
			_, _ = s.Changes(b.Context())
			for b.Loop() {
				timed(b, s, move)
				_, _ = s.Changes(b.Context())
			}
		})
	}
}
