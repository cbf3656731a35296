// Package tensorfile reads and writes tensors in the files that other tools
// use: NumPy's .npy and .npz, safetensors, IDX and text tables.
//
// No file can make a reader panic, or allocate by a size that has not been
// checked against both the file's length and the memory that is left. Widening
// an element type never changes a value. Whatever a reader skips, or settles
// between two readings, it reports in a note. Notes and errors begin with the
// path. Writing is atomic, and the same arrays always give the same bytes.
package tensorfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/userfile"
	"github.com/gradwire/gradwire/tensor"
)

// Named is an array of a file that holds several.
type Named struct {
	Name   string
	Tensor *tensor.Tensor
}

// Options says what Read takes from a file.
type Options struct {
	// Key names an array of an .npz or .safetensors file. If there is no such
	// array and the file holds only one, that one is used.
	Key string
}

// Extensions lists the extensions of the files that Read takes, each with its
// dot, for file choosers. Read itself goes by a file's contents.
func Extensions() []string {
	return []string{".npy", ".npz", ".safetensors", ".csv", ".tsv", ".txt", ".dat", ".idx", ".idx1-ubyte", ".idx3-ubyte", ".gz"}
}

// Read returns one array from a file of any supported format, with notes for
// the user on what was skipped or assumed.
func Read(path string, options Options) (t *tensor.Tensor, notes []string, err error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	var log notebook
	if t, err = decodeOne(data, extension(path), options.Key, &log); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, log.about(path), nil
}

// ReadAll returns the arrays of an .npz or .safetensors file in the file's
// order. An array of a type that no tensor holds, such as class names, is
// skipped with a note, unless the file has nothing else.
func ReadAll(path string) (arrays []Named, notes []string, err error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	var log notebook
	if arrays, err = decodeAll(data, extension(path), &log); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return arrays, log.about(path), nil
}

// entry is an array that is decoded only if it is wanted.
type entry struct {
	name   string
	decode func(*notebook) (*tensor.Tensor, error)
}

func decodeOne(data []byte, extension, key string, log *notebook) (*tensor.Tensor, error) {
	format, err := recognise(data, extension)
	if err != nil {
		return nil, err
	}
	if format.list == nil {
		return format.decode(data, log)
	}
	entries, err := format.list(data)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(entries, key)
	if err != nil {
		return nil, err
	}
	t, err := chosen.decode(log)
	if err != nil {
		return nil, fmt.Errorf("array %q: %w", chosen.name, err)
	}
	return detach(t, len(data))
}

func choose(entries []entry, key string) (entry, error) {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.name
	}
	switch at := slices.Index(names, key); {
	case at >= 0:
		return entries[at], nil
	case len(entries) == 1:
		return entries[0], nil
	case len(entries) == 0:
		return entry{}, errors.New("the file holds no arrays")
	case key == "":
		return entry{}, fmt.Errorf("the file holds %d arrays, so name the one to use: %s", len(names), listNames(names))
	}
	return entry{}, fmt.Errorf("no array is named %q; the file holds %s%s", key, listNames(names), human.Suggest(key, names))
}

func listNames(names []string) string {
	const most = 8
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, strconv.Quote(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

func decodeAll(data []byte, extension string, log *notebook) ([]Named, error) {
	format, err := recognise(data, extension)
	if err != nil {
		return nil, err
	}
	if format.list == nil {
		return nil, fmt.Errorf("this is %s, which holds one array with no name; named arrays need an .npz or .safetensors file", format.name)
	}
	entries, err := format.list(data)
	if err != nil {
		return nil, err
	}
	var arrays []Named
	var refusal error
	for _, e := range entries {
		t, err := e.decode(log)
		switch {
		case err == nil:
			arrays = append(arrays, Named{e.name, t})
		case errors.Is(err, errElementType):
			refusal = fmt.Errorf("array %q: %w", e.name, err)
			log.add("skipped " + refusal.Error())
		default:
			return nil, fmt.Errorf("array %q: %w", e.name, err)
		}
	}
	if len(arrays) == 0 {
		return nil, refusal
	}
	return arrays, nil
}
