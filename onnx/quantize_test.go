package onnx

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func TestAQuantisedValueCanBeReadAsItsNumbers(t *testing.T) {
	stored := func(name string, dtype tensor.DType, shape tensor.Shape, elements ...float64) wire {
		return initializer(name, typed(dtype, shape, elements...))
	}
	f32, i8, one := tensor.Float32, tensor.Int8, tensor.Shape(nil)
	q, floats := stored("q", i8, tensor.Shape{2, 3}, 1, 2, 3, 4, 5, 6), stored("x", f32, tensor.Shape{2, 3}, 0, 2, 4, 6, 8, 510)
	whole := slices.Concat(stored("s", f32, one, 2), stored("z", i8, one, 1))
	rows := slices.Concat(stored("rs", tensor.Float16, tensor.Shape{2}, 2, 10), stored("rz", i8, tensor.Shape{2}, 1, 4))
	product := slices.Concat(whole, rows, q, stored("w", i8, tensor.Shape{3, 2}, 2, 5, 1, 4, 1, 6),
		graphNode("QLinearMatMul", "q s z w rs rz s z", "y"))
	convolution := slices.Concat(whole, rows, stored("image", i8, tensor.Shape{1, 1, 2}, 2, 3),
		stored("w", i8, tensor.Shape{2, 1, 1}, 3, 5),
		stored("bias", tensor.Int32, tensor.Shape{2}, 1, 0), graphNode("QLinearConv", "image s z w rs rz s z bias", "y"))
	for name, c := range map[string]struct {
		model wire
		value string
		want  []float64
	}{
		"read":          {slices.Concat(q, whole, graphNode("DequantizeLinear", "q s z", "y")), "q", []float64{0, 2, 4, 6, 8, 10}},
		"no zero point": {slices.Concat(q, whole, graphNode("DequantizeLinear", "q s", "y")), "q", []float64{2, 4, 6, 8, 10, 12}},
		"by row": {
			slices.Concat(q, rows, graphNode("DequantizeLinear", "q rs rz", "y", intAttr("axis", 0))), "q", []float64{0, 2, 4, 0, 10, 20},
		},
		"in blocks": {
			slices.Concat(q, stored("s", f32, tensor.Shape{2, 2}, 1, 10, 2, 20),
				graphNode("DequantizeLinear", "q s", "y", intAttr("block_size", 2))), "q", []float64{1, 2, 30, 8, 10, 120},
		},
		"made": {slices.Concat(floats, whole, graphNode("QuantizeLinear", "x s z", "y")), "y", []float64{0, 2, 4, 6, 8, 252}},
		"made by row": {
			slices.Concat(floats, rows, graphNode("QuantizeLinear", "x rs rz", "y", intAttr("axis", -2))), "y",
			[]float64{0, 2, 4, 10, 10, 510},
		},
		"float8": {
			slices.Concat(floats, whole, graphNode("QuantizeLinear", "x s", "y", intAttr("output_dtype", int(proto.Float8E4M3FN)))),
			"y", []float64{0, 2, 4, 6, 8, 512},
		},
		"dynamic":       {slices.Concat(floats, graphNode("DynamicQuantizeLinear", "x", "y s z")), "y", []float64{0, 2, 4, 6, 8, 510}},
		"dynamic zero":  {slices.Concat(floats, graphNode("DynamicQuantizeLinear", "x", "y s z")), "z", nil},
		"left matrix":   {product, "q", []float64{0, 2, 4, 6, 8, 10}},
		"right matrix":  {product, "w", []float64{2, 10, 0, 0, 0, 20}},
		"product":       {product, "y", []float64{0, 80, 12, 252}},
		"image":         {convolution, "image", []float64{2, 4}},
		"filters":       {convolution, "w", []float64{4, 10}},
		"convolved":     {convolution, "y", []float64{12, 20, 20, 40}},
		"not quantised": {slices.Concat(q, graphNode("Cast", "q", "y", intAttr("to", 1))), "q", nil},
	} {
		t.Run(name, func(t *testing.T) {
			doc, _ := imported(t, modelOf(23, c.model, graphOutputs("y")))
			checked := check(testgraph.Reopen(t, doc), nil)
			v := testgraph.Find(t, checked, c.value)[0]
			found := checked.Quantization(v)
			if (found == nil) != (c.want == nil) {
				t.Fatalf("the quantisation is %+v", found)
			} else if found == nil {
				return
			}
			var zero *tensor.Tensor
			if found.ZeroPoint.Wired() {
				zero = testgraph.Run(t, nil, found.ZeroPoint)[0]
			}
			results := testgraph.Run(t, nil, v, found.Scale)
			numbers, err := found.Dequantize(results[0], results[1], zero)
			testgraph.Must(t, err)
			testgraph.Want(t, numbers, c.want...)
			_, err = found.Dequantize(results[0], counting(7), zero)
			testgraph.WantError(t, err, "the scale of shape [7]")
		})
	}
}
