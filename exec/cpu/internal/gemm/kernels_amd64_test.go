//go:build !purego

package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
)

// These portable versions state what each assembly kernel does.

func tileGo(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int, add bool) {
	for i := range rows {
		for j := range cols {
			var sum float32
			for k := range depth {
				sum += a[i*aStride+k] * b[k*bStride+j]
			}
			if add {
				sum += c[i*cStride+j]
			}
			c[i*cStride+j] = sum
		}
	}
}

func dotsGo(c []float32, cStride int, a []float32, aStride int, x []float32, rows, depth int, add bool) {
	tileGo(c, cStride, a, aStride, x, 1, rows, 1, depth, add)
}

func scatterGo(dst []float32, dstStride int, src []float32, runs int) {
	for run := range runs {
		copy(dst[run*dstStride:][:tileCols], src[run*tileCols:])
	}
}

func transposeGo(dst []float32, dstStride int, src []float32, srcStride, squares int) {
	for i := range lanes {
		for j := range lanes * squares {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}

// comparison runs a kernel and its portable version on the same memory. That holds small
// integers, whose sums are exact in any order.
type comparison struct{ a, b, initial []float32 }

func newComparison() comparison {
	random := rand.New(rand.NewPCG(5, 1))
	integers := func() []float32 {
		values := make([]float32, 1000)
		for i := range values {
			values[i] = float32(random.IntN(201) - 100)
		}
		return values
	}
	return comparison{integers(), integers(), integers()}
}

// agree compares all of the output memory, so what surrounds the result is a guard.
// A CPU without the instructions never runs the kernels and has nothing to compare.
func (w comparison) agree(kernel func(out *float32), portable func(out []float32)) bool {
	if !isa.SIMD {
		return true
	}
	got, want := slices.Clone(w.initial), slices.Clone(w.initial)
	kernel(&got[margin])
	portable(want[margin:])
	return slices.Equal(got, want)
}

func TestTileMatchesPortable(t *testing.T) {
	w := newComparison()
	for rows := 1; rows <= tileRows; rows++ {
		for cols := 1; cols <= tileCols; cols++ {
			for depth := 1; depth <= 13; depth++ {
				for _, add := range []bool{false, true} {
					if !w.agree(
						func(c *float32) { tileAVX2(c, 19, &w.a[0], 15, &w.b[0], 21, rows, cols, depth, add) },
						func(c []float32) { tileGo(c, 19, w.a, 15, w.b, 21, rows, cols, depth, add) },
					) {
						t.Errorf("rows %d, cols %d, depth %d, add %v", rows, cols, depth, add)
					}
				}
			}
		}
	}
}

func TestWideTileMatchesPortable(t *testing.T) {
	if !isa.Wide {
		t.Skip("this processor has no AVX-512")
	}
	const step = 290
	w := newComparison()
	for cols := 1; cols <= 2*tileCols; cols++ {
		for rows := 1; rows <= tileRows || rows <= singlePanelRows && cols <= tileCols; rows++ {
			for variant := range 2 * 13 {
				depth, add := 1+variant/2, variant%2 == 1
				if !w.agree(
					func(c *float32) {
						tileAVX512(c, 35, &w.a[0], 15, &w.b[0], 21, step, rows, cols, depth, add, nil, 1<<20, 4, 1<<30)
					},
					func(c []float32) {
						tileGo(c, 35, w.a, 15, w.b, 21, rows, min(cols, tileCols), depth, add)
						tileGo(c[tileCols:], 35, w.a, 15, w.b[step:], 21, rows, cols-tileCols, depth, add)
					},
				) {
					t.Errorf("rows %d, cols %d, depth %d, add %v", rows, cols, depth, add)
				}
			}
		}
	}
}

func TestColumnAndRowMatchPortable(t *testing.T) {
	w := newComparison()
	for depth := 1; depth <= 13; depth++ {
		for _, add := range []bool{false, true} {
			for tiles := range 4 {
				for _, stride := range []int{tileCols, 21} {
					if !w.agree(
						func(c *float32) { columnAVX2(c, 19, &w.a[0], 15, &w.b[0], stride, tiles, depth, add, nil, 4, 1<<20) },
						func(c []float32) { tileGo(c, 19, w.a, 15, w.b, stride, tiles*tileRows, tileCols, depth, add) },
					) {
						t.Errorf("%d tiles, stride %d, depth %d, add %v", tiles, stride, depth, add)
					}
				}
			}
			const step = 230
			if !w.agree(func(c *float32) { rowAVX2(c, &w.a[0], &w.b[0], 17, step, depth, add) }, func(c []float32) {
				for panel := range rowPanels {
					tileGo(c[panel*tileCols:], 0, w.a, 0, w.b[panel*step:], 17, 1, tileCols, depth, add)
				}
			}) {
				t.Errorf("a row of depth %d, add %v", depth, add)
			}
		}
	}
}

func TestDotsMatchPortable(t *testing.T) {
	w := newComparison()
	for rows := 1; rows <= dotRows; rows++ {
		for depth := 1; depth <= 50; depth++ {
			for _, add := range []bool{false, true} {
				if !w.agree(
					func(c *float32) { dotsAVX2(c, 3, &w.a[0], 53, &w.b[0], rows, depth, add) },
					func(c []float32) { dotsGo(c, 3, w.a, 53, w.b, rows, depth, add) },
				) {
					t.Errorf("rows %d, depth %d, add %v", rows, depth, add)
				}
			}
		}
	}
}

func TestPackingMatchesPortable(t *testing.T) {
	w := newComparison()
	for count := range 5 {
		if !w.agree(
			func(dst *float32) { scatterAVX2(dst, 19, &w.a[0], count, rowsAhead) },
			func(dst []float32) { scatterGo(dst, 19, w.a, count) },
		) {
			t.Errorf("scatter of %d runs", count)
		}
		if !w.agree(
			func(dst *float32) { transposeAVX2(dst, 11, &w.a[0], 37, count) },
			func(dst []float32) { transposeGo(dst, 11, w.a, 37, count) },
		) {
			t.Errorf("transposition of %d squares", count)
		}
	}
}
