package graphfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/weightsfile"
	"github.com/gradwire/gradwire/model"
)

// WeightSources lists the extensions of the files that RestoreWeights takes.
func WeightSources() []string { return []string{".onnx", ".json", ".safetensors", ".npz"} }

// RestoreWeights takes doc's missing weights from a model, a graph or a file of named arrays.
// It returns a note on each that is still missing, or an error if it could restore none.
func RestoreWeights(ctx context.Context, doc *model.Document, path string) (restored *model.Document, notes []string, err error) {
	source, err := openWeights(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	restored, left := doc.RestoreValues(source)
	if restored == doc && len(left) > 0 {
		const mostShown = 4
		return nil, nil, fmt.Errorf("%s has none of the missing weights:\n%w", path, errors.Join(left[:min(len(left), mostShown)]...))
	}
	for _, reason := range left {
		notes = append(notes, "not restored: "+reason.Error())
	}
	return restored, notes, nil
}

func openWeights(ctx context.Context, path string) (doc *model.Document, err error) {
	var arrays []tensorfile.Named
	switch extension(path) {
	case ".safetensors":
		arrays, err = weightsfile.Read(path, "")
	case ".npz":
		arrays, _, err = tensorfile.ReadAll(path)
	default:
		doc, _, err = Open(ctx, path, nil)
		return doc, err
	}
	doc = &model.Document{}
	for _, array := range arrays {
		attrs := map[string]json.RawMessage{"dtype": []byte(strconv.Quote(array.Tensor.DType().String()))}
		doc.Nodes = append(doc.Nodes, &model.Node{ID: array.Name, Op: "constant", Attrs: attrs, Value: model.TensorLiteral(array.Tensor)})
	}
	return doc, err
}

// DescribeMissing words some missing weights with a line for each file, as "From model.onnx: w, b".
func DescribeMissing(missing []model.MissingValue) string {
	const mostFiles, mostNames = 4, 6
	var files, lines []string
	names := map[string][]string{}
	for _, value := range missing {
		if names[value.File] == nil {
			files = append(files, value.File)
		}
		names[value.File] = append(names[value.File], value.Node.String())
	}
	shortened := func(list []string, most int) []string {
		if len(list) <= most {
			return list
		}
		return append(slices.Clip(list[:most]), fmt.Sprintf("and %d more", len(list)-most))
	}
	for _, file := range files {
		name := "a file that is not named"
		if file != "" {
			name = filepath.Base(file)
		}
		lines = append(lines, "From "+name+": "+strings.Join(shortened(names[file], mostNames), ", "))
	}
	return strings.Join(shortened(lines, mostFiles), "\n")
}
