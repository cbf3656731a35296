package tensorfile

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

// fuzzFormat checks that whatever passes for the format gives an error or sound tensors.
func fuzzFormat(f *testing.F, matches func([]byte) bool, paths ...string) {
	for _, path := range paths {
		f.Add(load(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !matches(data) {
			return
		}
		arrays, _ := decodeAll(slices.Clone(data), "", &notebook{})
		if one, err := decodeOne(slices.Clone(data), "", Options{}, &notebook{}); err == nil {
			arrays = append(arrays, Named{Tensor: one})
		}
		for _, array := range arrays {
			if array.Tensor.Len() != array.Tensor.Shape().Size() {
				t.Errorf("%d elements under shape %v", array.Tensor.Len(), array.Tensor.Shape())
			}
		}
	})
}

func FuzzNPY(f *testing.F) {
	fuzzFormat(f, isNPY, append(sampleFiles(f, "*.npy"), "testdata/fortran-3d.npy", "testdata/version-3.npy")...)
}

func FuzzNPZ(f *testing.F) {
	fuzzFormat(f, isZip, append(sampleFiles(f, "*.npz"), "testdata/refused.npz")...)
}

func FuzzSafetensors(f *testing.F) {
	fuzzFormat(f, isSafetensors, append(sampleFiles(f, "*.safetensors"), "testdata/types.safetensors")...)
}

func FuzzIDX(f *testing.F) {
	f.Add([]byte("\x00\x00\x0b\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\x00\xff\xfe"))
	fuzzFormat(f, isIDX)
}

func FuzzTable(f *testing.F) {
	for _, c := range tables {
		f.Add([]byte(c.text))
	}
	for _, c := range faultyTables {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := decodeTable(data, Table{}, &notebook{}); err == nil && (len(got.Shape()) != 2 || got.Len() == 0) {
			t.Errorf("got %v", got)
		}
	})
}

func FuzzRows(f *testing.F) {
	f.Add("-3:100:2", uint8(5))
	f.Add("::-1", uint8(0))
	f.Fuzz(func(t *testing.T, rows string, length uint8) {
		got, err := Selection{Rows: rows}.Apply(tensor.Zeros(tensor.Int32, int(length), 2))
		if err == nil && (got.Shape()[0] > int(length) || length > 0 && got.Len() == 0) {
			t.Errorf("got shape %v", got.Shape())
		}
	})
}
