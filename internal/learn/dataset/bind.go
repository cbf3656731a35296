package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// IsInput reports whether n is a variable that could take rows of data.
func IsInput(n *model.Node) bool {
	return n.Op == "variable" && !layer.Trainable(n) && !n.Frozen && !n.Mode && n.Init == nil
}

// Bind returns doc with the file f, which holds rows, as a top-level variable's training or validation data. A variable with neither
// axes nor data takes the rows' type. One that has nothing else for a plain run is fed the first of its training rows.
func Bind(doc *model.Document, id string, f model.Feed, rows *tensor.Tensor, validation bool) (*model.Document, error) {
	if len(rows.Shape()) == 0 {
		return nil, errors.New("the file holds a scalar, which has no rows")
	}
	return edit.Change(doc, nil, func(n *model.Node) {
		if isBlank(n) {
			adopt(n, rows, isLabels(doc, id))
		}
		if validation {
			n.ValidationData = &f
			return
		}
		if n.Value == nil && (n.Feed == nil || n.TrainingData != nil && n.Feed.Path == n.TrainingData.Path) {
			n.Feed = firstRows(n, f, rows.Shape())
		}
		n.TrainingData = &f
	}, id), nil
}

func isBlank(n *model.Node) bool {
	dtype, dims := n.Declared()
	if len(dims) > 0 || n.Feed != nil || n.Value == nil {
		return len(dims) == 0 && n.Feed == nil
	}
	stored, err := n.Value.Tensor(dtype)
	return err != nil || len(stored.Shape()) == 0
}

func isLabels(doc *model.Document, id string) bool {
	return slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool {
		return n.Op == "crossEntropy" && len(n.Inputs) == 2 && n.Inputs[1].Node == id
	})
}

// adopt takes one number a row as a class if it is a label. Other rows are mostly features, so only a vector of integers stays integers.
func adopt(n *model.Node, rows *tensor.Tensor, labels bool) {
	dtype, row := tensor.Float32, rows.Shape()[1:]
	if labels && row.Size() == 1 || rows.DType().IsInteger() && len(row) == 0 {
		dtype, row = tensor.Int32, nil
	}
	// A narrow type was chosen to suit the rest of the graph.
	if own, _ := n.Declared(); own.Wide() != own && own.IsFloat() == dtype.IsFloat() {
		dtype = own
	}
	n.Value = nil
	edit.SetAttr(n, "dtype", notation.FormatAttr(ops.DType(dtype)))
	edit.SetAttr(n, "shape", notation.FormatAttr(append(ops.Dims{{Name: "batch"}}, ops.Sizes(row...)...)))
}

// firstRows returns f cut and shaped to fit the variable.
func firstRows(n *model.Node, f model.Feed, shape tensor.Shape) *model.Feed {
	_, dims := n.Declared()
	if len(dims) == 0 {
		return nil
	}
	if dims[0].Name == "" {
		f.Rows = fmt.Sprintf("0:%d", dims[0].Size)
	}
	if row := dims[1:].Resolve(nil); row.Known() && row.Size() == shape[1:].Size() && !row.Equal(shape[1:]) {
		f.Reshape = append([]int{-1}, row...)
	}
	f.Rows = cmp.Or(f.Rows, "0:100")
	return &f
}
