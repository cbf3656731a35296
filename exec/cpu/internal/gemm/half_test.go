package gemm

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/tensor"
)

// halved rounds m in place, and returns the same numbers as halves.
func halved(m Matrix[float32], format *vector.Half) Operand[float32] {
	bits := make([]uint16, len(m.Data))
	format.Narrow(bits, m.Data)
	format.Widen(m.Data, bits)
	return Halves(m, bits, format)
}

func TestHalvesGiveTheBitsOfTheirCopiesInFloat32(t *testing.T) {
	problems, pool := largeProblems(), parallel.New(3)
	for _, rows := range []int{1, 3, 5, 7} {
		for _, depth := range []int{1, 9, 32, 33} {
			for _, cols := range []int{1, 3, 17, 70} {
				problems = append(problems, layouts(rows, depth, cols)...)
			}
		}
	}
	formats := []*vector.Half{vector.HalfOf(tensor.Float16), vector.HalfOf(tensor.Bfloat16)}
	for _, m := range []*multiplier[float32]{&float32Multiplier, {choose: portableFloat32.choose}} {
		for i, p := range problems {
			a, b := operands(p, uniform[float32](1))
			left, right := halved(a, formats[i%2]), halved(b, formats[i/3%2])
			want := result(t, m, nil, p, a, b)
			for form, sides := range [][2]Operand[float32]{{left, right}, {left, whole(b)}, {whole(a), right}} {
				if !slices.Equal(resultOf(t, m, pool, p, sides[0], sides[1]), want) {
					t.Errorf("%+v differs in form %d", p, form)
				}
			}
			if m == &float32Multiplier && PackedSize(b.Rows, b.Cols) > 0 &&
				!slices.Equal(resultOf(t, m, pool, p, left, whole(prepacked(b))), result(t, m, nil, p, a, prepacked(b))) {
				t.Errorf("%+v differs with a packed right side", p)
			}
		}
	}
}

// BenchmarkHalves reports the least time with float16 on the right over the least with packed float32, on one thread.
func BenchmarkHalves(b *testing.B) {
	const depth, cols = 2048, 5632
	for _, rows := range []int{1, 4, 16, 128} {
		for _, transposed := range []bool{false, true} {
			b.Run(fmt.Sprintf("%d rows, transposed %v", rows, transposed), func(b *testing.B) {
				left, right := operands(problem{rows: rows, depth: depth, cols: cols, bTransposed: transposed}, uniform[float32](1))
				sides := []Operand[float32]{halved(right, vector.HalfOf(tensor.Float16)), whole(prepacked(right))}
				c, least := dense(make([]float32, rows*cols), rows, cols), []time.Duration{time.Hour, time.Hour}
				for b.Loop() {
					for i, side := range sides {
						start := time.Now()
						_ = MultiplyThen(b.Context(), nil, c, whole(left), side, nil) // nothing cancels it
						least[i] = min(least[i], time.Since(start))
					}
				}
				b.ReportMetric(least[0].Seconds()/least[1].Seconds(), "float16/float32")
				b.ReportMetric(least[1].Seconds()*1000, "float32-ms")
			})
		}
	}
}
