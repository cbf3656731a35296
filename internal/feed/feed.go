// Package feed gets variables their data: from the files that a graph or a
// user names, or made up.
//
// A graph may come from anyone, so a feed that it saved is read only if it lies
// in the graph's folder or this user has chosen or allowed that file.
package feed

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/feed/imagefile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/tensor"
)

// Input is a variable, and what it may be fed: one reading, or several if its file is an ambiguous table.
type Input struct {
	Variable *model.Node
	Readings tensorfile.Readings
}

// Given returns the input for data that has no file to be read.
func Given(variable *model.Node, data *tensor.Tensor, err error) Input {
	return Input{variable, tensorfile.Readings{{Tensor: data, Err: err}}}
}

// Read returns what f gives a variable, selected and fitted. Settle or SettleRows then picks the reading.
func Read(variable *model.Node, f *model.Feed) Input {
	in, rest := read(variable, f, f.Rows), *f
	if in.Readings[0].HasRows {
		rest.Rows = ""
	}
	return in.Selected(&rest)
}

// Selected takes f's rows, shape and scale from the whole of its file, and fits them to the variable.
func (in Input) Selected(f *model.Feed) Input {
	return in.Map(func(whole *tensor.Tensor) (*tensor.Tensor, error) {
		data, err := Select(whole, f)
		if err != nil {
			return nil, err
		}
		return Fit(in.Variable, f, data), nil
	})
}

// Map returns in with each reading's data changed. One that cannot be changed keeps its shape, and takes the error.
func (in Input) Map(change func(*tensor.Tensor) (*tensor.Tensor, error)) Input {
	in.Readings = slices.Clone(in.Readings)
	for i, r := range in.Readings {
		if r.Tensor != nil {
			changed, err := change(r.Tensor)
			in.Readings[i].Tensor, in.Readings[i].Err = cmp.Or(changed, r.Tensor), cmp.Or(r.Err, err)
		}
	}
	return in
}

// tensorProto is the extension of ONNX's own tensor files.
const tensorProto = ".pb"

// Extensions lists those of the files that Read takes, for choosers.
func Extensions() []string {
	return slices.Concat(tensorfile.Extensions(), imagefile.Extensions(), []string{tensorProto})
}

// ReadWhole leaves out f's rows, shape and scale.
func ReadWhole(variable *model.Node, f *model.Feed) Input { return read(variable, f, "") }

func read(variable *model.Node, f *model.Feed, rows string) Input {
	var r tensorfile.Reading
	switch {
	case strings.EqualFold(filepath.Ext(f.Path), tensorProto):
		r.Tensor, r.Err = onnx.ReadTensor(f.Path)
	case imagefile.Is(f.Path):
		r.Tensor, r.Notes, r.Err = readImage(variable, f)
	default:
		dtype, _ := variable.Declared()
		options := tensorfile.Options{
			Key: cmp.Or(f.Key, variable.ID), Table: tensorfile.Table(f.Table), Texts: dtype == tensor.String, Rows: rows,
		}
		return Input{variable, tensorfile.ReadEveryWay(f.Path, options)}
	}
	return Input{variable, tensorfile.Readings{r}}
}

func readImage(variable *model.Node, f *model.Feed) (data *tensor.Tensor, notes []string, err error) {
	picture, err := imagefile.Read(f.Path)
	if err != nil {
		return nil, nil, err
	}
	how := f.Image
	if how == (model.ImageFeed{}) {
		_, dims := variable.Declared()
		how = imagefile.Guess(picture, dims)
	}
	if data, err = imagefile.Tensor(picture, how); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if how != f.Image {
		notes = []string{fmt.Sprintf("%s: read as %s %v, with values %s", f.Path, how.Layout, data.Shape(), how.Scaling)}
	}
	return data, notes, nil
}

// Select takes f's rows, shape and scale from the whole of its file.
func Select(whole *tensor.Tensor, f *model.Feed) (*tensor.Tensor, error) {
	data, err := tensorfile.Selection{Rows: f.Rows, Reshape: f.Reshape, Scale: f.Scale}.Apply(whole)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return data, nil
}

// IsTable reports whether path is named like a text table.
func IsTable(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt", ".dat", ""}, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
}

// Fit lets one row or column of a text table feed a vector, and one cell a
// scalar, since such a file cannot say that it has fewer than two axes.
func Fit(variable *model.Node, f *model.Feed, data *tensor.Tensor) *tensor.Tensor {
	_, dims := variable.Declared()
	switch shape := data.Shape(); {
	case dims == nil || len(shape) != 2 || !IsTable(f.Path):
	case len(dims) == 1 && slices.Contains(shape, 1):
		return tensor.Must(data.Reshape(data.Len()))
	case len(dims) == 0 && data.Len() == 1:
		return tensor.Must(data.Reshape())
	}
	return data
}
