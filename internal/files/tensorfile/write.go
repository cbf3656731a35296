package tensorfile

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/tensor"
)

// Write saves arrays atomically in the format that path's extension names:
// .npz or .safetensors, or for one array, whose name is not kept, .npy or .csv. See also WriteNotes.
func Write(path string, arrays ...Named) error {
	var encode func(io.Writer, []Named) error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npz":
		encode = encodeNPZ
	case ".safetensors":
		encode = EncodeSafetensors
	case ".npy":
		encode = onlyOne(encodeNPY)
	case ".csv":
		encode = onlyOne(encodeCSV)
	default:
		return fmt.Errorf("%s: the extension chooses the format; end the name with .npy, .npz, .safetensors or .csv", path)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		err := encode(w, arrays)
		return cmp.Or(verify(arrays), err)
	})
}

// verify is for after the arrays have been read.
func verify(arrays []Named) error {
	for _, array := range arrays {
		if array.Tensor == nil {
			continue
		}
		if err := array.Tensor.Verify(); err != nil {
			return err
		}
	}
	return nil
}

// WriteNotes returns what to tell the user after Write: which arrays other tools will not read as they were.
func WriteNotes(path string, arrays ...Named) (notes []string) {
	for _, array := range arrays {
		switch own, suffix := array.Tensor.DType(), extension(path); {
		case suffix == ".safetensors" && safetensorsType(array.Tensor) != own:
			notes = append(notes, fmt.Sprintf("%s: safetensors cannot hold %q as %v, so other tools will read it as %v",
				path, array.Name, own, safetensorsType(array.Tensor)))
		case suffix == ".csv" && hasFormula(array.Tensor):
			notes = append(notes, path+": each text that a spreadsheet would take for a formula has an apostrophe in front. "+
				"Gradwire reads it back without that, but other tools will not")
		case (suffix == ".npy" || suffix == ".npz") && numpyType(own) != own:
			notes = append(notes, fmt.Sprintf("%s: NumPy has no %v, so %q is saved as %v, with the same values",
				path, own, array.Name, numpyType(own)))
		}
	}
	return notes
}

func onlyOne(encode func(io.Writer, *tensor.Tensor) error) func(io.Writer, []Named) error {
	return func(w io.Writer, arrays []Named) error {
		if len(arrays) != 1 {
			return fmt.Errorf("this format holds one array, not %d; use .npz or .safetensors", len(arrays))
		}
		if arrays[0].Tensor == nil {
			return noValue(arrays[0])
		}
		return encode(w, arrays[0].Tensor)
	}
}

// checkNames returns the set of names, if every array can be found again by its own.
func checkNames(arrays []Named) (map[string]bool, error) {
	names := make(map[string]bool, len(arrays))
	for _, array := range arrays {
		switch {
		case array.Tensor == nil:
			return nil, noValue(array)
		case names[array.Name]:
			return nil, fmt.Errorf("two arrays are named %q", array.Name)
		case !utf8.ValidString(array.Name):
			return nil, fmt.Errorf("the name %q is not valid Unicode", array.Name)
		}
		names[array.Name] = true
	}
	return names, nil
}

func noValue(array Named) error { return fmt.Errorf("array %q has no value to save", array.Name) }
