package tensorfile

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gradwire/gradwire/tensor"
)

func sampleFiles(t testing.TB, pattern string) []string {
	paths, err := filepath.Glob("../../../testdata/cases/files/" + pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

func TestSampleFilesPlainAndGzipped(t *testing.T) {
	for _, path := range sampleFiles(t, "table-*") {
		for _, path := range []string{path, save(t, strings.ToUpper(filepath.Base(path))+".GZ", gzipped(t, load(t, path)))} {
			got, _, err := Read(path, Options{Key: "any"})
			must(t, err)
			if !strings.HasSuffix(got.String(), "[2,3] [1.5 2 3 4 5 6]") {
				t.Errorf("%s: got %v", path, got)
			}
		}
	}
}

// The files in testdata were saved by NumPy and by the safetensors library.
func TestEveryNumericType(t *testing.T) {
	names := map[string]string{
		"f16": "f2 float16", "bf16": "bfloat16", "f32": "f4 float32", "f64": "f8 float64",
		"i8": "i1 int8", "i16": "i2 int16", "i32": "i4 int32", "i64": "i8 int64",
		"u8": "u1 uint8", "u16": "u2 uint16", "u32": "u4 uint32", "u64": "u8 uint64",
	}
	for path, count := range map[string]int{"testdata/types.npz": 20, "testdata/types.safetensors": 12} {
		arrays, notes, err := ReadAll(path)
		if err != nil || len(notes) > 0 || len(arrays) != count {
			t.Fatalf("%s: %d arrays, notes %q, error %v", path, len(arrays), notes, err)
		}
		for _, array := range arrays {
			short := array.Tensor.DType().Short()
			if array.Tensor.String() != short+"[2,3] [0 1 2 3 4 127]" ||
				!slices.Contains(strings.Fields(names[short]), strings.TrimPrefix(array.Name, "big-")) {
				t.Errorf("%s: %s is %v", path, array.Name, array.Tensor)
			}
		}
	}
}

func TestBinaryFiles(t *testing.T) {
	const two = "\x01\x00\x00\x00\x02"
	for _, c := range []struct{ contents, want string }{
		{string(load(t, "testdata/version-2.npy")), "f32[2,3] [0 1 2 3 4 127]"},
		{string(load(t, "testdata/version-3.npy")), "f32[2,3] [0 1 2 3 4 127]"},
		{string(load(t, "testdata/fortran-3d.npy")), "i32[2,3,4] [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23]"},
		{npyOf("{'shape': (2L,), 'fortran_order': False, 'descr': '|b1'}", "\x00\xff"), "bool[2] [false true]"},
		{npyOf("{'descr': '<u4', 'fortran_order': True, 'shape': ()}", "\xff\xff\xff\xff"), "u32[] [4294967295]"},
		{npyOf("{'descr': '<f2', 'fortran_order': True, 'shape': (0, 3)}", ""), "f16[0,3] []"},
		{"\x00\x00\x08" + two + "\x01\xff", "u8[2] [1 255]"},
		{"\x00\x00\x09" + two + "\x01\xff", "i8[2] [1 -1]"},
		{"\x00\x00\x0b" + two + "\x01\x00\xff\xfe", "i16[2] [256 -2]"},
		{"\x00\x00\x0c" + two + "\x00\x00\x01\x00\xff\xff\xff\xfe", "i32[2] [256 -2]"},
		{"\x00\x00\x0d" + two + "\x3f\xc0\x00\x00\xc0\x00\x00\x00", "f32[2] [1.5 -2]"},
		{"\x00\x00\x0e\x00\x3f\xf8\x00\x00\x00\x00\x00\x00", "f64[] [1.5]"},
		// A header of 640 bytes makes the file begin as a pickle does.
		{safetensorsOf(`{"x":{"dtype":"I8","shape":[],"data_offsets":[0,1]}}`+strings.Repeat(" ", 588), "\x07"), "i8[] [7]"},
	} {
		got, notes, err := Read(save(t, "misnamed.csv", c.contents), Options{})
		if err != nil || len(notes) > 0 || got.String() != c.want {
			t.Errorf("got %v, notes %q, error %v; want %s", got, notes, err, c.want)
		}
	}
}

func TestRefusedTypesAndKeys(t *testing.T) {
	const path = "testdata/refused.npz"
	for key, words := range map[string]string{
		"complex": "complex numbers", "structured": "structured array", "objects": "astype(str) for texts",
		"dates": "hold dates", "": "holds 7 arrays", "god": `did you mean "good"`,
	} {
		_, _, err := Read(path, Options{Key: key})
		wantError(t, err, path, words)
	}
	arrays, notes, err := ReadAll(path)
	if err != nil || len(arrays) != 3 || len(notes) != 4 {
		t.Errorf("got %v, notes %q, error %v", arrays, notes, err)
	}
	_, _, err = ReadAll("testdata/version-2.npy")
	wantError(t, err, "testdata/version-2.npy", "one array with no name")
}

func TestUnreadableFiles(t *testing.T) {
	npy := func(shape string) string {
		return npyOf("{'descr': '<f4', 'fortran_order': False, 'shape': "+shape+"}", "")
	}
	record := func(name, offsets string) string {
		return `"` + name + `":{"dtype":"I8","shape":[2],"data_offsets":` + offsets + "}"
	}
	flipped := load(t, "../../../testdata/cases/files/table-compressed.npz")
	flipped[100] ^= 1
	for _, c := range []struct{ name, contents, words string }{
		{"a.pt", zipOf(t, "archive/data.pkl"), "PyTorch checkpoint"},
		{"a.pkl", "\x80\x04\x95", "pickle"},
		{"a.csv", zipOf(t, "xl/workbook.xml"), "save the sheet as CSV"},
		{"a.zip", zipOf(t, "a.csv"), "unpack"},
		{"a.png", "\x89PNG\r\n\x1a\n", "an image"},
		{"a.jpg", "\xff\xd8\xff\xe0", "an image"},
		{"a.npy", "<!DOCTYPE html><p>404", "web page"},
		{"a.json", "[[1, 2], [3, 4]]", "JSON"},
		{"a.bin", "\x01\x02\x03\x04", "not known"},
		{"a.NPY", "1,2,3", "misnamed"},
		{"a.npy", npy("(1000000, 1000000)"), "cut off"},
		{"a.npy", npy("(9999999999, 9999999999)"), "too big"},
		{"a.npy", npy("(-1,)"), "negative"},
		{"a.npy", npy("(x,)"), "damaged"},
		{"a.npz", string(flipped), "damaged"},
		{"a", "\x00\x00\x08\x02\x00\xff\xff\xff\x00\xff\xff\xff", "cut off"},
		{"a", safetensorsOf("{"+record("a", "[0,2]")+","+record("b", "[1,3]")+"}", "123"), "overlap"},
		{"a", safetensorsOf("{"+record("a", "[-2,0]")+"}", "123"), "overlap"},
		{"a", safetensorsOf("{"+record("a", "[0,3]")+"}", "123"), "needs 2 bytes"},
		{"a", safetensorsOf("{}", ""), "no arrays"},
	} {
		path := save(t, c.name, c.contents)
		_, _, err := Read(path, Options{})
		wantError(t, err, path, c.words)
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	for _, path := range append(sampleFiles(t, "table-*.np?"), sampleFiles(t, "table-*.safetensors")...) {
		data := load(t, path)
		for length := 1; length < len(data); length++ {
			_, err := decodeOne(slices.Clone(data[:length]), extension(path), Options{}, &notebook{})
			if err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Errorf("%s cut to %d bytes: %v", path, length, err)
			}
		}
	}
}

func TestSafetensorsSharesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.safetensors")
	must(t, Write(path, Named{"odd", tensor.Vector(true)}, Named{"small", tensor.Vector[float32](1)},
		Named{"large", tensor.Zeros(tensor.Float64, 100)}))
	data := load(t, path)
	shares := func(array *tensor.Tensor) bool {
		return uintptr(unsafe.Pointer(&array.Bytes()[0]))-uintptr(unsafe.Pointer(&data[0])) < uintptr(len(data))
	}
	arrays, err := decodeAll(data, "", &notebook{})
	must(t, err)
	for _, array := range arrays {
		if !shares(array.Tensor) {
			t.Errorf("%s was copied", array.Name)
		}
	}
	small, err := decodeOne(data, "", Options{Key: "small"}, &notebook{})
	must(t, err)
	if shares(small) {
		t.Error("one small array keeps the whole file in memory")
	}
}
