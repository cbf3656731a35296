package onnx

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func TestACastToSixteenBitsRounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []float32{
		0, float32(math.Copysign(0, -1)), -1e-30, 65504, 65519.996, 65520, -65520, math.MaxFloat32,
		-math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
	}
	for range 20_000 {
		// Clearing low bits makes ties, and one less than that lies just short of a tie or of a power of two.
		bits := random.Uint32() >> random.IntN(2) &^ (1<<random.IntN(24) - 1)
		numbers = append(numbers, math.Float32frombits(bits), math.Float32frombits(bits-1))
	}
	for element, round := range map[proto.Element]func(float32) float32{
		proto.Float16: func(x float32) float32 { return float16.Fromfloat32(x).Float32() },
		proto.Bfloat16: func(x float32) float32 {
			bits := math.Float32bits(x)
			return math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
		},
	} {
		doc, _ := imported(t,
			modelOf(17, floatInput("x", "N"), graphOutputs("y"), graphNode("Cast", "x", "y", intAttr("to", int(element)))))
		got := tensor.Data[float32](computeY(t, doc, feeds{"x": tensor.Vector(numbers...)}).Cast(tensor.Float32))
		for i, x := range numbers {
			if isNaN := math.IsNaN(float64(x)); isNaN != math.IsNaN(float64(got[i])) ||
				!isNaN && math.Float32bits(got[i]) != math.Float32bits(round(x)) {
				t.Fatalf("%v of %x is %x, want %x", element, x, got[i], round(x))
			}
		}
	}
}

func TestRandomOperatorsHaveTheirShapeMeanAndSpread(t *testing.T) {
	for name, c := range map[string]struct {
		node            wire
		mean, deviation float64
	}{
		"uniform": {
			graphNode("RandomUniform", "", "y", intsAttr("shape", 100, 200), floatAttr("low", 2), floatAttr("high", 5)),
			3.5, 3 / math.Sqrt(12),
		},
		"uniform like": {graphNode("RandomUniformLike", "x", "y"), 0.5, 1 / math.Sqrt(12)},
		"normal":       {graphNode("RandomNormal", "", "y", intsAttr("shape", 100, 200), floatAttr("seed", 0.5)), 0, 1},
		"normal like": {
			graphNode("RandomNormalLike", "x", "y", floatAttr("mean", -1), floatAttr("scale", 2), intAttr("dtype", int(proto.Float64))),
			-1, 2,
		},
	} {
		doc, _ := imported(t, modelOf(17, floatInput("x", "N 200"), graphOutputs("y"), c.node))
		y := computeY(t, doc, feeds{"x": counting(100, 200)})
		var mean, square float64
		for i := range y.Len() {
			mean, square = mean+y.Float(i)/float64(y.Len()), square+y.Float(i)*y.Float(i)/float64(y.Len())
		}
		deviation, tolerance := math.Sqrt(square-mean*mean), 5*c.deviation/math.Sqrt(float64(y.Len()))
		if !y.Shape().Equal(tensor.Shape{100, 200}) || math.Abs(mean-c.mean) > tolerance || math.Abs(deviation-c.deviation) > tolerance {
			t.Errorf("%s: shape %v, mean %v, deviation %v", name, y.Shape(), mean, deviation)
		}
	}
}

func computeY(t *testing.T, doc *model.Document, inputs feeds) *tensor.Tensor {
	t.Helper()
	results, err := compute(t, testgraph.Reopen(t, doc), inputs)
	testgraph.Must(t, err)
	return results["y"]
}
