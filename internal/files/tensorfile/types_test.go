package tensorfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/tensor"
)

// everyCode has each of a type's codes, or for a wide type a spread of them, NaNs of all kinds included.
func everyCode(dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := tensor.Zeros(dtype, shape...)
	for i := range t.Len() {
		switch code := uint64(i) * 0x0101010101010101; {
		case dtype == tensor.String:
			t.SetBits(i, tensor.Must(tensor.Strings([]string{[]string{"", "名", "a\x00", "\xff"}[i%4]})).Bits(0))
		case dtype.IsFloat():
			t.SetBits(i, code&(1<<dtype.Bits()-1))
		default:
			t.SetBits(i, dtype.FromInt(int64(code)))
		}
	}
	return t
}

func TestSafetensorsKeepsEveryTypeBitForBit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.safetensors")
	for _, dtype := range tensor.DTypes() {
		for _, shape := range []tensor.Shape{{2, 128}, {3, 87}, {}, {0, 2}} {
			want := everyCode(dtype, shape...)
			must(t, Write(path, Named{"a", want}))
			if got, notes, err := Read(path, Options{}); err != nil || len(notes) > 0 || !same(got, want) {
				t.Errorf("%v read as %v, with %q and %v", want, got, notes, err)
			}
		}
	}
}

func TestTextsAndPackedFloats(t *testing.T) {
	npy := func(descr, body string) string {
		return npyOf("{'descr': '"+descr+"', 'fortran_order': False, 'shape': (2,)}", body)
	}
	for contents, want := range map[string]string{
		npy("<U2", "a\x00\x00\x00\x00\x00\x00\x00\x0d\x54\x00\x00b\x00\x00\x00"): `str[2] ["a" "名b"]`,
		npy(">U1", "\x00\x00\x54\x0d\x00\x00\x00\x00"):                           `str[2] ["名" ""]`,
		npy("|S2", "a\x00bc"): `str[2] ["a" "bc"]`,
		npy("<U0", ""):        `str[2] ["" ""]`,
		safetensorsOf(`{"x":{"dtype":"F4","shape":[2],"data_offsets":[0,1]}}`, "\xf1"): "f4e2m1[2] [0.5 -6]",
	} {
		if got, _, err := Read(save(t, "a", contents), Options{}); err != nil || got.String() != want {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
	marked := func(trueType, body string) string {
		const record = `"x":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}`
		return safetensorsOf(`{`+record+`,"__metadata__":{"gradwire.type.x":"`+trueType+`"}}`, body)
	}
	for contents, words := range map[string]string{
		npy("<U1", "\xff\xff\xff\xff\x00\x00\x00\x00"): "not valid Unicode",
		npy("<V2", "abcd"):                       "bfloat16",
		marked("string [1]", "\x01\x00\x00\x00"): "damaged",
		marked("uint4 [4]", "\x00\x00\x00\x10"):  "16 at [3] does not fit uint4",
	} {
		path := save(t, "a", contents)
		_, _, err := Read(path, Options{})
		wantError(t, err, path, words)
	}
	path := filepath.Join(t.TempDir(), "a.npy")
	wantError(t, Write(path, Named{"a", everyCode(tensor.String, 4)}), path, "cannot hold the text at [2]")
}

func TestRowsOfAFileInFortranOrder(t *testing.T) {
	got, _, err := Read("testdata/fortran-3d.npy", Options{Rows: "::-2"})
	if err != nil || got.String() != "i32[1,3,4] [12 13 14 15 16 17 18 19 20 21 22 23]" {
		t.Errorf("got %v and %v", got, err)
	}
}

// A mapped file is read-only, so a reader that mended elements in place would end the program.
func TestLargeFilesThatNeedMending(t *testing.T) {
	mapped.Enable()
	for header, want := range map[string]string{
		"'>i2', 'fortran_order': False, 'shape': (1048576, 2)":  "i16[1,2] [258 772]",
		"'<i2', 'fortran_order': False, 'shape': (1048576, 2) ": "i16[1,2] [513 1027]",
		"'<i2', 'fortran_order': True, 'shape': (1048576, 2)":   "i16[1,2] [513 0]",
		"'|b1', 'fortran_order': False, 'shape': (1048576, 4)":  "bool[1,4] [true true true true]",
	} {
		start := npyOf("{'descr': "+header+"}", "")
		path := save(t, "a.npy", start+"\x01\x02\x03\x04")
		must(t, os.Truncate(path, int64(len(start))+4<<20))
		for _, rows := range []string{"", "0"} {
			got, _, err := Read(path, Options{Rows: rows})
			must(t, err)
			if first := tensor.Must(got.Rows(0, 1)); first.String() != want || rows != "" && got.Shape()[0] != 1 {
				t.Errorf("%s, rows %q: got %v", header, rows, got)
			}
		}
	}
}
