package gemm

import (
	"slices"
	"testing"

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
