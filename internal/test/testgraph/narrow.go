package testgraph

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// NarrowTypes lists the types that have arithmetic and are computed in a wider one.
var NarrowTypes = slices.DeleteFunc(tensor.DTypes(), func(d tensor.DType) bool { return d == d.Wide() || !d.HasArithmetic() })

// NewNarrow is NewMixed for a graph mostly in one of NarrowTypes, whose values lie near the limits of their types and are
// left to overflow, underflow and wrap. All its data is finite. It has no gradients, and no Data.
func NewNarrow(seed uint64, dtype tensor.DType) Mixed {
	m := newMixer(seed, dtype)
	m.narrow = true
	return m.build()
}

// nearLimits mixes the greatest and least numbers of a type with ordinary ones.
func (m *mixer) nearLimits(dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := tensor.Zeros(dtype, shape...)
	lowest, highest := dtype.Range()
	_, normal := dtype.Smallest()
	for i := range t.Len() {
		scale := oneOf(m, highest, lowest, highest/8, normal, 300, 3, 3, -3, -3)
		t.SetBits(i, dtype.FromFloat(max(lowest, min(highest, scale))*min(0.2+m.Float64(), 1)))
	}
	return t
}

// revived at times makes a value finite again, since a graph that holds only NaN would show nothing.
func (m *mixer) revived(y ops.Value) ops.Value {
	if dtype := y.Type().DType; dtype.IsFloat() && dtype.HasArithmetic() && m.chance(5) {
		return y.Sub(y).Eq(y.Scalar(0)).Where(y, y.Sgn().AddScalar(2))
	}
	return y
}

// summable replaces the floats that an op adds up in an order of the plan's choosing by ones whose sums are exact in float32.
// Those sums are still too long for either half, and often too large for float16.
func (m *mixer) summable(op string, in []ops.Value) []ops.Value {
	sums := []string{"matmul", "convolution", "convolutionTranspose", "filterGradient", "avgpool", "avgpoolGradient", "maxpoolGradient"}
	if !slices.Contains(sums, op) || in[0].Err() != nil || !in[0].Type().DType.IsFloat() {
		return in
	}
	in = slices.Clone(in)
	for i := range in {
		in[i] = in[i].Sgn().MulScalar([]float64{251, 129, 1}[i])
	}
	return in
}
