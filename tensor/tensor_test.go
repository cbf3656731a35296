package tensor

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func outcome(t *Tensor, err error) string {
	if err != nil {
		return err.Error()
	}
	return t.String()
}

func TestOutcomes(t *testing.T) {
	matrix := Must(New([]int32{1, 2, 3, 4, 5, 6}, 2, 3))
	for _, c := range [][2]string{
		{Zeros(Bool, 2).String(), "bool[2] [false false]"},
		{Zeros(Float64, 3, 0).String(), "f64[3,0] []"},
		{Scalar[float32](0.1).String(), "f32[] [0.1]"},
		{Zeros(Int32, 25).String(), "i32[25] [" + strings.Repeat("0 ", 24) + "…]"},
		{outcome(New([]float32{1}, 2)), "shape [2] holds 2 elements, not 1"},
		{outcome(New([]float32{1}, Unknown)), "shape [?] has an unknown size"},
		{outcome(New([]float32{}, -2)), "shape [-2] has a negative size"},
		{
			outcome(New([]float32{}, 1<<32, 1<<32)),
			"shape [4294967296,4294967296] is too big for any memory: a tensor has at most 2^56 elements",
		},
		{outcome(New([]float32{}, make([]int, 33)...)), "a tensor has at most 32 axes, not 33"},

		{outcome(matrix.Reshape(3, -1)), "i32[3,2] [1 2 3 4 5 6]"},
		{outcome(matrix.Reshape(4, -1)), "the 6 elements of shape [2,3] do not fill shape [4,-1]"},
		{outcome(matrix.Reshape(-1, -1)), "the 6 elements of shape [2,3] do not fill shape [-1,-1]"},
		{outcome(matrix.Rows(1, 2)), "i32[1,3] [4 5 6]"},
		{outcome(matrix.Rows(2, 2)), "i32[0,3] []"},
		{outcome(matrix.Rows(1, 3)), "shape [2,3] has no rows 1:3"},
		{outcome(Scalar(true).Rows(0, 0)), "shape [] has no rows 0:0"},

		{outcome(Vector(true, false).Convert(Float32)), "f32[2] [1 0]"},
		{outcome(Vector(0.1, math.Inf(-1), math.NaN()).Convert(Float32)), "f32[3] [0.1 -Inf NaN]"},
		{outcome(Vector(-0x1p63).Convert(Int64)), "i64[1] [-9223372036854775808]"},
		{outcome(Vector[int64](1<<60 + 1<<36 + 1).Convert(Float32)), "f32[1] [1.1529216e+18]"},
		{outcome(Vector(0x1p63).Convert(Int64)), "the value 9.223372036854776e+18 at [0] does not fit int64"},
		{outcome(Vector(1, 1.5).Convert(Int32)), "the value 1.5 at [1] does not fit int32"},
		{outcome(Vector(math.NaN()).Convert(Bool)), "the value NaN at [0] does not fit bool"},
		{outcome(Vector(1e39).Convert(Float32)), "the value 1e+39 at [0] does not fit float32"},
		{outcome(Vector[int64](1 << 31).Convert(Int32)), "the value 2147483648 at [0] does not fit int32"},
		{outcome(matrix.Convert(Bool)), "the value 2 at [0 1] does not fit bool"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestViewsShareAndClonesDoNot(t *testing.T) {
	values := []float64{1, 2, 3, 4}
	whole := Must(New(values, 2, 2))
	row, flat, clone := Must(whole.Rows(1, 2)), Must(whole.Reshape(4)), whole.Clone()
	Data[float64](row)[0] = 9
	if values[2] != 9 || flat.Float(2) != 9 || clone.Float(2) != 3 {
		t.Errorf("the values are %v, the view %v and the clone %v", values, flat, clone)
	}
	if Data[float32](whole) != nil {
		t.Error("float64 elements were given as float32")
	}
}

func TestFromBytesCopiesWhatIsNotAligned(t *testing.T) {
	bytes := Zeros(Int64, 2).Bytes()[1:9]
	copy(bytes, Scalar(2.5).Bytes())
	read := Must(FromBytes(Float64, bytes))
	clear(bytes)
	if read.Float(0) != 2.5 {
		t.Errorf("got %v", read)
	}
}

func TestShape(t *testing.T) {
	shape := Shape{2, 3, 4}
	if shape.Size() != 24 || !slices.Equal(shape.Strides(), []int{12, 4, 1}) || !slices.Equal(shape.Index(17), []int{1, 1, 1}) {
		t.Errorf("size %d, strides %v, index %v", shape.Size(), shape.Strides(), shape.Index(17))
	}
	if sizes := []int{Shape{}.Size(), Shape{Unknown, 0}.Size(), Shape{2, Unknown}.Size()}; !slices.Equal(sizes, []int{1, 0, Unknown}) {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestDTypeNames(t *testing.T) {
	for _, dtype := range DTypes() {
		if parsed, err := ParseDType(dtype.String()); parsed != dtype || err != nil {
			t.Errorf("%v reads back as %v, %v", dtype, parsed, err)
		}
	}
	if _, err := ParseDType("complex64"); err == nil {
		t.Error("complex64 was accepted")
	}
}
