// Package tensorfile reads and writes tensors in the files that other tools
// use: NumPy's .npy and .npz, safetensors, IDX and text tables.
//
// No file can make a reader panic, or allocate by a size that has not been
// checked against both the file's length and the memory that is left. Arrays keep their
// element types, and those of a large file may be mapped: see Tensor.Verify. Whatever a reader skips it reports in a
// note, and a table that has two readings is a Question. Notes and errors begin with the
// path. Writing is atomic, and the same arrays always give the same bytes.
package tensorfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/files/userfile"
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
	// Table settles what a text table leaves in doubt.
	Table Table
	// Texts has the cells of a text table read as strings, and not as numbers.
	Texts bool
	// Rows, as in a Selection, are the only ones that are read from a binary file. See Reading.HasRows.
	Rows string
}

// Extensions lists the extensions of the files that Read takes, each with its
// dot, for file choosers. Read itself goes by a file's contents.
func Extensions() []string {
	return []string{".npy", ".npz", ".safetensors", ".csv", ".tsv", ".txt", ".dat", ".idx", ".idx1-ubyte", ".idx3-ubyte", ".gz"}
}

// Read returns one array from a file of any supported format, with notes for the user on
// what was skipped or assumed. For an ambiguous table, errors.As finds a *Question in the error.
func Read(path string, options Options) (t *tensor.Tensor, notes []string, err error) {
	r := ReadEveryWay(path, options).Result()
	return r.Tensor, r.Notes, r.Err
}

// ReadEveryWay is Read for a caller that may be able to tell which reading of an ambiguous table is meant.
func ReadEveryWay(path string, options Options) Readings {
	var readings Readings
	if err := userfile.View(path, func(data []byte) error {
		readings = decodeEveryWay(data, path, options, nil)
		return nil
	}); err != nil {
		return Readings{{Err: err}}
	}
	return readings
}

// decodeEveryWay follows both answers to each question that it meets, after those in answered.
func decodeEveryWay(data []byte, path string, options Options, answered []turn) (readings Readings) {
	var log notebook
	t, err := decodeOne(data, extension(path), options, &log)
	if question, ambiguous := errors.AsType[*Question](err); ambiguous {
		question.Path = path
		for i, answer := range question.Answers {
			*question.Option.In(&options.Table) = answer.Value
			readings = append(readings, decodeEveryWay(data, path, options, append(slices.Clip(answered), turn{question, i}))...)
		}
		return readings
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return Readings{{Tensor: t, Notes: log.about(path), Err: err, Table: options.Table, HasRows: log.hasRows, turns: answered}}
}

// ReadAll returns the arrays of an .npz or .safetensors file in the file's
// order. An array of a type that no tensor holds, such as dates, is
// skipped with a note, unless the file has nothing else.
func ReadAll(path string) (arrays []Named, notes []string, err error) {
	if err := userfile.View(path, func(data []byte) (err error) {
		arrays, notes, err = DecodeAll(data, path)
		return err
	}); err != nil {
		return nil, nil, err
	}
	return arrays, notes, nil
}

// DecodeAll is ReadAll for the contents of the file at path, as userfile.View gives them.
func DecodeAll(data []byte, path string) (arrays []Named, notes []string, err error) {
	var log notebook
	if arrays, err = decodeAll(data, extension(path), &log); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return arrays, log.about(path), nil
}

// entry is an array that is decoded only if it is wanted.
type entry struct {
	name string
	find func(*notebook) (array, error)
}

func (e entry) decode(rows string, log *notebook) (*tensor.Tensor, error) {
	stored, err := e.find(log)
	if err != nil {
		return nil, err
	}
	return stored.decode(rows)
}

func decodeOne(data []byte, extension string, options Options, log *notebook) (*tensor.Tensor, error) {
	format, err := recognise(data, extension)
	if options.Texts && (format.name == tableFormat.name || isPlainTable(data, extension)) {
		return decodeTexts(data, options.Table, log)
	}
	if err != nil {
		return nil, err
	}
	if format.decode == nil && format.list == nil {
		return decodeTable(data, options.Table, log)
	}
	if log.hasRows = true; format.decode != nil {
		t, err := entry{find: func(log *notebook) (array, error) { return format.decode(data, log) }}.decode(options.Rows, log)
		if err != nil {
			return nil, err
		}
		return detach(t, len(data))
	}
	entries, err := format.list(data)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(entries, options.Key)
	if err != nil {
		return nil, err
	}
	t, err := chosen.decode(options.Rows, log)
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
	return entry{}, fmt.Errorf("no array is named %q; the file holds %s%s", key, listNames(names), humanize.Suggest(key, names))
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
		return nil, fmt.Errorf("this is %s, which holds one array with no name; named arrays need an .npz or .safetensors file",
			format.name)
	}
	entries, err := format.list(data)
	if err != nil {
		return nil, err
	}
	var arrays []Named
	var refusal error
	for _, e := range entries {
		t, err := e.decode("", log)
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
