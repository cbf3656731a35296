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

	"github.com/gradwire/gradwire/internal/imagefile"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/tensor"
)

// Read returns the data that f names for a variable, and notes for the user.
func Read(variable *model.Node, f *model.Feed) (*tensor.Tensor, []string, error) {
	whole, notes, err := readWhole(variable, f)
	if err != nil {
		return nil, nil, err
	}
	data, err := Select(whole, f)
	return data, notes, err
}

// tensorProto is the extension of ONNX's own tensor files.
const tensorProto = ".pb"

// Extensions lists those of the files that Read takes, for choosers.
func Extensions() []string {
	return slices.Concat(tensorfile.Extensions(), imagefile.Extensions(), []string{tensorProto})
}

func readWhole(variable *model.Node, f *model.Feed) (*tensor.Tensor, []string, error) {
	switch {
	case strings.EqualFold(filepath.Ext(f.Path), tensorProto):
		data, err := onnx.ReadTensor(f.Path)
		return data, nil, err
	case imagefile.Is(f.Path):
		return readImage(variable, f)
	}
	return tensorfile.Read(f.Path, tensorfile.Options{Key: cmp.Or(f.Key, variable.ID)})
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

// Fit lets one row or column of a text table feed a vector, and one cell a
// scalar, since such a file cannot say that it has fewer than two axes.
func Fit(variable *model.Node, f *model.Feed, data *tensor.Tensor) *tensor.Tensor {
	_, dims := variable.Declared()
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(f.Path), ".gz"))
	shape := data.Shape()
	switch {
	case dims == nil || len(shape) != 2 || !slices.Contains([]string{".csv", ".tsv", ".txt", ".dat", ""}, extension):
	case len(dims) == 1 && slices.Contains(shape, 1):
		return tensor.Must(data.Reshape(data.Len()))
	case len(dims) == 0 && data.Len() == 1:
		return tensor.Must(data.Reshape())
	}
	return data
}
