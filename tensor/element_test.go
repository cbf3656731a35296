package tensor

import (
	"encoding/json"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
)

// everyValue returns a tensor with each code of a type of at most 16 bits.
func everyValue(dtype DType) *Tensor {
	all := Zeros(dtype, 1<<dtype.Bits())
	for code := range all.Len() {
		if all.SetBits(code, uint64(code)); dtype.IsInteger() {
			all.SetBits(code, dtype.FromInt(int64(code)))
		}
	}
	return all
}

func checksum(t *Tensor) uint32 {
	wide := t.Cast(Float32)
	for i := range wide.Len() {
		if math.IsNaN(wide.Float(i)) {
			wide.SetBits(i, 0x7fc00000)
		}
	}
	return crc32.ChecksumIEEE(wide.Bytes())
}

// testdata/record_floats.py writes the checksums.
func TestNarrowFloatsAreNumPys(t *testing.T) {
	var records map[string]struct{ Values, Rounded uint32 }
	text, err := os.ReadFile("testdata/floats.json")
	if err != nil || json.Unmarshal(text, &records) != nil {
		t.Fatal(err)
	}
	for _, dtype := range DTypes() {
		if !dtype.IsFloat() || dtype.Wide() == dtype {
			continue
		}
		all, want := everyValue(dtype), records[dtype.String()]
		var finite []float64
		for _, x := range Data[float64](all.Cast(Float64)) {
			if x-x == 0 && (x != 0x1p-127 || dtype != Float8E8M0) {
				finite = append(finite, x+0)
			}
		}
		slices.Sort(finite)
		finite = slices.Compact(finite)
		var near []float32
		for i := range len(finite) - 1 {
			middle := float32((finite[i] + finite[i+1]) / 2)
			near = append(near, math.Nextafter32(middle, -math.MaxFloat32), middle, math.Nextafter32(middle, math.MaxFloat32))
		}
		if values, rounded := checksum(all), checksum(Vector(near...).Cast(dtype)); values != want.Values || rounded != want.Rounded {
			t.Errorf("%v: the checksums are %d and %d, not %v", dtype, values, rounded, want)
		}
		if _, highest := dtype.Range(); highest != finite[len(finite)-1] {
			t.Errorf("%v ends at %v", dtype, highest)
		}
	}
}

func TestEveryNarrowValueSurvivesWideningAndText(t *testing.T) {
	for _, dtype := range DTypes() {
		if dtype.Bits() > 16 || dtype == Bool {
			continue
		}
		all := everyValue(dtype)
		back, err := all.Cast(dtype.Wide()).Convert(dtype)
		if err != nil {
			t.Fatal(err)
		}
		for i := range all.Len() {
			read, _ := strconv.ParseFloat(all.Text(i), 64)
			if !math.IsNaN(all.Float(i)) && (back.Bits(i) != all.Bits(i) || dtype.FromFloat(read) != all.Bits(i)) {
				t.Fatalf("%v: %s comes back as %s", dtype, all.Text(i), back.Text(i))
			}
		}
	}
}

func TestCastsAtTheLimits(t *testing.T) {
	for _, c := range []struct {
		from *Tensor
		to   DType
		want string
	}{
		{Vector(65504, 65519.99, 65520, -1e9, 1e-8, 0.1), Float16, "f16[6] [65504 65504 +Inf -Inf 0 0.1]"},
		{Vector(1 + 0x1p-11 + 0x1p-40), Float16, "f16[1] [1.001]"}, // by way of float32 it would round down
		{Vector(464, 465, math.Inf(1)), Float8E4M3FN, "f8e4m3[3] [448 NaN NaN]"},
		{Vector(7, -1e9), Float4E2M1, "f4e2m1[2] [6 -6]"},
		{Vector(-3.7, 254.9, 300, math.NaN()), Uint8, "u8[4] [0 254 255 0]"},
		{Vector(-1e30, 1e19, 1e30), Uint64, "u64[3] [0 10000000000000000000 18446744073709551615]"},
		{Vector(-1e30, 1e30), Int64, "i64[2] [-9223372036854775808 9223372036854775807]"},
		{Vector[int32](-6, 256, 200), Uint8, "u8[3] [250 0 200]"},
		{Vector[int32](-9, 7, 8), Int4, "i4[3] [7 7 -8]"},
		{Vector[uint64](math.MaxUint64), Float64, "f64[1] [1.8446744073709552e+19]"},
		{Vector[uint16](0, 256), Bool, "bool[2] [false true]"},
	} {
		if got := c.from.Cast(c.to).String(); got != c.want {
			t.Errorf("%v gives %s, not %s", c.from, got, c.want)
		}
	}
	for to, from := range map[DType]*Tensor{
		Float16: Scalar(65520.0), Float8E4M3FN: Scalar(math.Inf(1)),
		Float4E2M1: Scalar(7.0), Uint8: Scalar[int8](-1), Int4: Scalar[uint8](8),
		Uint64: Scalar[int64](-1), Int64: Scalar[uint64](1 << 63), Uint32: Scalar(0x1p32), String: Scalar(true),
	} {
		if converted, err := from.Convert(to); err == nil {
			t.Errorf("%v was converted to %v", from, converted)
		}
	}
}

func TestEqualTextsHaveEqualBits(t *testing.T) {
	a, b := Must(Strings([]string{"cat", "", "дог"}, 3)), Must(Strings([]string{"дог"}))
	if a.String() != `str[3] ["cat" "" "дог"]` || a.Bits(2) != b.Bits(0) || a.Bits(0) == b.Bits(0) || Zeros(String).Text(0) != "" {
		t.Errorf("got %v and %v", a, b)
	}
}
