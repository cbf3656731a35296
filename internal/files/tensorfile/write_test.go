package tensorfile

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gradwire/gradwire/tensor"
)

var awkwardArrays = []Named{
	{"mask", tensor.Vector(true, false, true)},
	{"dloss/dw", tensor.Must(tensor.New([]float32{0.1, -2, 3, float32(math.Inf(1))}, 2, 1, 2))},
	{`../"ü" \ <名>`, tensor.Scalar[int64](math.MinInt64)},
	{"folder/", tensor.Zeros(tensor.Int32, 0, 3)},
	{"", tensor.Vector(math.NaN(), math.Copysign(0, -1))},
}

func TestNamedArraysReadBack(t *testing.T) {
	for _, name := range []string{"a.npz", "a.SafeTensors"} {
		path := filepath.Join(t.TempDir(), name)
		must(t, Write(path, awkwardArrays...))
		first := load(t, path)
		got, _, err := ReadAll(path)
		must(t, err)
		if !slices.EqualFunc(got, awkwardArrays, func(a, b Named) bool { return a.Name == b.Name && same(a.Tensor, b.Tensor) }) {
			t.Errorf("%s: got %v", name, got)
		}
		must(t, Write(path, got...))
		if !bytes.Equal(load(t, path), first) {
			t.Errorf("%s: saving again gave other bytes", name)
		}
	}
}

func TestNPYIsWhatNumPyWrites(t *testing.T) {
	original := sampleFiles(t, "table-float64.npy")[0]
	array, _, err := Read(original, Options{})
	must(t, err)
	path := filepath.Join(t.TempDir(), "a.npy")
	must(t, Write(path, Named{Tensor: array}))
	if got := load(t, path); !bytes.Equal(got, load(t, original)) {
		t.Errorf("got %q", got)
	}
}

func TestCSVReadsBackExactly(t *testing.T) {
	t.Run("float64", csvReadsBack(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, 1, 2, 1.234, 1e21, math.NaN(), math.Inf(1), math.Inf(-1),
	})), tensor.Float64))
	t.Run("float32", csvReadsBack(rapid.Float32(), tensor.Float64))
	t.Run("int64", csvReadsBack(rapid.OneOf(rapid.Int64(), rapid.Int64Range(0, 2)), tensor.Int64))
	t.Run("bool", csvReadsBack(rapid.Bool(), tensor.Bool))
}

func csvReadsBack[T tensor.Element](elements *rapid.Generator[T], dtype tensor.DType) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 3).Draw(t, "rows"), rapid.IntRange(1, 3).Draw(t, "columns")
		array := tensor.Must(tensor.New(rapid.SliceOfN(elements, rows*columns, rows*columns).Draw(t, "values"), rows, columns))
		var text bytes.Buffer
		if err := encodeCSV(&text, array); err != nil {
			t.Fatal(err)
		}
		got, err := decodeOne(text.Bytes(), ".csv", Options{Table: Table{Header: "no", Delimiter: ","}}, &notebook{})
		if err != nil || !same(got, tensor.Must(array.Convert(dtype))) {
			t.Fatalf("%q read as %v, error %v", text.String(), got, err)
		}
	})
}

func TestRefusedWritesLeaveNoFile(t *testing.T) {
	one := tensor.Scalar[float32](1)
	for _, c := range []struct {
		name   string
		arrays []Named
		words  string
	}{
		{"a.pt", []Named{{"a", one}}, "extension"},
		{"a.npy", []Named{{"a", one}, {"b", one}}, "one array, not 2"},
		{"a.npy", []Named{{"a", nil}}, "no value"},
		{"a.csv", []Named{{"a", tensor.Zeros(tensor.Float32, 1, 2, 3)}}, "[1,2,3]"},
		{"a.npz", []Named{{"a", one}, {"a", one}}, "two arrays"},
		{"a.npz", []Named{{"a", one}, {"a.npy", one}}, "apart"},
		{"a.npz", []Named{{"a\x00", one}}, "NUL"},
		{"a.safetensors", []Named{{"\xff", one}}, "Unicode"},
		{"a.safetensors", []Named{{"__metadata__", one}}, "keeps the name"},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, c.name)
		wantError(t, Write(path, c.arrays...), path, c.words)
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s: left %v", c.words, left)
		}
	}
}
