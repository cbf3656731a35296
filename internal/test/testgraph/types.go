package testgraph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// NumberTypes lists every element type but String.
func NumberTypes() []tensor.DType {
	return slices.DeleteFunc(tensor.DTypes(), func(d tensor.DType) bool { return d == tensor.String })
}

// Exact says where two tensors differ in any bit, but for which NaN they hold.
func Exact(got, want *tensor.Tensor) error {
	if got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) {
		return fmt.Errorf("it is %v, want %v", ops.OperandOf(got).Type, ops.OperandOf(want).Type)
	}
	for i := range got.Len() {
		if got.Bits(i) != want.Bits(i) && (!math.IsNaN(got.Float(i)) || !math.IsNaN(want.Float(i))) {
			return fmt.Errorf("element %v is %s, want %s", got.Shape().Index(i), got.Text(i), want.Text(i))
		}
	}
	return nil
}

// Equal is Exact but for the signs of zeros, which the order of a sum decides.
func Equal(got, want *tensor.Tensor) error {
	if got.DType() != want.DType() {
		return Exact(got, want)
	}
	return within(got, want, 0, 0)
}

// NearInType is Near, but lets a float16 or bfloat16 be one place off, since any error in float32 may tip its rounding.
func NearInType(got, want *tensor.Tensor) error {
	if dtype := want.DType(); dtype.IsHalf() {
		return within(got, want, 1e-5, dtype.Epsilon())
	}
	return Near(got, want)
}

func fromBits(dtype tensor.DType, all []uint64) *tensor.Tensor {
	t := tensor.Zeros(dtype, len(all))
	for i, bits := range all {
		t.SetBits(i, bits)
	}
	return t
}

// EveryValue returns each value of a type of at most 16 bits.
func EveryValue(dtype tensor.DType) *tensor.Tensor {
	var all []uint64
	for code := range uint64(1) << dtype.Bits() {
		if !dtype.IsFloat() {
			code = dtype.FromInt(int64(code))
		}
		all = append(all, code)
	}
	return fromBits(dtype, all)
}

// Boundaries returns the values of one type at which a cast to another may go wrong. For a type of at most 16 bits those are all
// its values. For any other they are the ends of the target's range and its ties, each with its neighbours, and random bits.
func Boundaries(from, to tensor.DType) *tensor.Tensor {
	if from.Bits() <= 16 {
		return EveryValue(from)
	}
	lowest, highest := to.Range()
	points := []float64{0, 0.5, 1, 1.5, lowest, lowest - 1, highest, highest + 1, 0x1p63, 0x1p24 + 1, math.Inf(1), math.NaN()}
	if to.IsFloat() && to.Bits() <= 16 {
		values, before := EveryValue(to), 0.0
		for i := 0; i < values.Len() && values.Float(i) >= before && values.Float(i) <= highest; i++ {
			x := values.Float(i)
			points, before = append(points, x, (before+x)/2, x+(x-before)/2, x*1.5), x
		}
		slices.Sort(points)
		points = slices.Compact(points)
	}
	var all []uint64
	for _, x := range points {
		for _, bits := range []uint64{from.FromFloat(x), from.FromFloat(-x)} {
			if len(all) < 2 || bits != all[len(all)-2] {
				all = append(all, bits-1, bits, bits+1)
			}
		}
	}
	for random := rand.New(rand.NewPCG(1, 2)); len(all) < 2000 || len(all)%1000 != 7; {
		all = append(all, random.Uint64()>>random.IntN(64))
	}
	return fromBits(from, all)
}

// CheckCasts compares a device's casts between every pair of types with those of package tensor.
func CheckCasts(t *testing.T, device exec.Device) {
	halves := []tensor.DType{tensor.Float16, tensor.Bfloat16}
	others := slices.DeleteFunc(NumberTypes(), func(d tensor.DType) bool { return slices.Contains(halves, d) })
	for _, from := range NumberTypes() {
		// The casts of one value are one kernel on a GPU, which is much less to compile. The halves have many more boundaries.
		for _, targets := range [][]tensor.DType{halves, others} {
			var all []uint64
			for _, to := range targets {
				values := Boundaries(from, to)
				for i := range values.Len() {
					all = append(all, values.Bits(i))
				}
			}
			slices.Sort(all)
			data := fromBits(from, slices.Compact(all))
			x := ops.NewGraph().Variable("", data).Conceal()
			var casts []ops.Value
			for _, to := range targets {
				casts = append(casts, x.Cast(to))
			}
			got, err := Try(t, engine.Options{Device: device}, nil, casts...)
			Must(t, err)
			for i, to := range targets {
				if err := Exact(got[i], data.Cast(to)); err != nil {
					t.Errorf("from %v to %v: %v", from, to, err)
				}
			}
		}
	}
}

// CheckNonFinite has a device scan the finite values of each float type, alone and with each kind of other value at the start or the end.
func CheckNonFinite(t *testing.T, device exec.Device) {
	for _, dtype := range NumberTypes() {
		if !dtype.IsFloat() {
			continue
		}
		var finite, others []uint64
		values := Boundaries(dtype, tensor.Int32)
		for i := range values.Len() {
			if x := values.Float(i); math.IsNaN(x) || math.IsInf(x, 0) {
				others = append(others, values.Bits(i))
			} else {
				finite = append(finite, values.Bits(i))
			}
		}
		// The ends of the list, and of each half of it, hold both infinities and the outermost NaNs.
		if half := len(others) / 2; half > 4 {
			others = slices.Concat(others[:2], others[half-1:half+2], others[len(others)-1:])
		}
		for i, bits := range append(others, finite[0]) {
			buffer, err := device.Upload(fromBits(dtype, slices.Insert(slices.Clone(finite), i%2*len(finite), bits)))
			Must(t, err)
			nan, inf, err := device.(exec.NonFiniteScanner).NonFinite(buffer, dtype, len(finite)+1)
			device.Free(buffer)
			if x := dtype.Float(bits); err != nil || nan != math.IsNaN(x) || inf != math.IsInf(x, 0) {
				t.Errorf("with the %v %v, the scan gives NaN %v, infinity %v and the error %v", dtype, x, nan, inf, err)
			}
		}
	}
}
