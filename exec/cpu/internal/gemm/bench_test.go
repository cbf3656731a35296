package gemm

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

func (p problem) gigaflops(elapsed time.Duration) float64 {
	return 2 * float64(p.rows) * float64(p.depth) * float64(p.cols) / float64(elapsed.Nanoseconds())
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// BenchmarkMatmulBesideGonum alternates the two, so that both meet the same
// load, and reports their medians on all cores.
func BenchmarkMatmulBesideGonum(b *testing.B) {
	const n = 1024
	p := problem{rows: n, depth: n, cols: n}
	x, y := operands(p, uniform[float32](1))
	c, pool := dense(make([]float32, n*n), n, n), parallel.New(0)
	var ours, theirs []time.Duration
	for b.Loop() {
		ours = append(ours, timed(func() { mustMultiply(b, pool, c, x, y) }))
		theirs = append(theirs, timed(func() {
			gonum.Implementation{}.Sgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, x.Data, n, y.Data, n, 0, c.Data, n)
		}))
	}
	speed, baseline := p.gigaflops(median(ours)), p.gigaflops(median(theirs))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(speed, "GFLOP/s")
	b.ReportMetric(baseline, "gonum-GFLOP/s")
	b.ReportMetric(speed/baseline, "times-gonum")
}

func BenchmarkFloat32(b *testing.B) { benchmarkShapes[float32](b) }
func BenchmarkFloat64(b *testing.B) { benchmarkShapes[float64](b) }

// benchmarkShapes runs on as many threads as the -cpu flag allows. Beside the
// mean it reports the best run, which other load on the machine affects least.
func benchmarkShapes[T float](b *testing.B) {
	shapes := [][3]int{
		{3, 3, 3}, {64, 64, 64}, {100, 784, 10}, {256, 256, 256}, {1024, 1024, 1024}, {64, 576, 3136},
		{128, 384, 1536}, {128, 1536, 384}, {128, 32, 128}, {128, 128, 32}, {1, 256, 1024},
		{1, 2048, 2048}, {8, 2048, 2048}, {2048, 2048, 1}, {1024, 1, 1024}, {1, 20_000_000, 1},
	}
	for _, s := range shapes {
		for i, layout := range []string{"ab", "aTb", "abT", "packed"} {
			p := layouts(s[0], s[1], s[2])[i%3]
			b.Run(fmt.Sprintf("%dx%dx%d/%s", p.rows, p.depth, p.cols, layout), func(b *testing.B) {
				x, y := operands(p, uniform[T](1))
				if layout == "packed" {
					y = prepacked(y)
				}
				c, pool := dense(make([]T, p.rows*p.cols), p.rows, p.cols), parallel.New(0)
				once := func() { mustMultiply(b, pool, c, x, y) }
				best := timed(once)
				for b.Loop() {
					best = min(best, timed(once))
				}
				b.ReportMetric(p.gigaflops(best), "best-GFLOP/s")
			})
		}
	}
}
