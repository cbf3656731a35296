package dataset

import (
	"errors"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/layer"
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// IsInput reports whether n is a variable that could take rows of data.
func IsInput(n *model.Node) bool {
	return n.Op == "variable" && !layer.Trainable(n) && !n.Frozen && !n.Mode && n.Init == nil
}

// Adopt gives the caller's own copy of a variable the type of its rows, if it has neither axes nor data of its own yet.
func Adopt(variable *model.Node, rows *tensor.Tensor) error {
	if len(rows.Shape()) == 0 {
		return errors.New("the file holds a scalar, which has no rows")
	}
	if _, dims := variable.Declared(); len(dims) > 0 || variable.Feed != nil {
		return nil
	}
	if variable.Value != nil {
		dtype, _ := variable.Declared()
		if stored, err := variable.Value.Tensor(dtype); err == nil && len(stored.Shape()) > 0 {
			return nil
		}
	}
	dtype := rows.DType()
	if dtype.IsFloat() {
		dtype = tensor.Float32
	}
	variable.Value = nil
	edit.SetAttr(variable, "dtype", notation.FormatAttr(ops.DType(dtype)))
	edit.SetAttr(variable, "shape", notation.FormatAttr(append(ops.Dims{{Name: "batch"}}, ops.Sizes(rows.Shape()[1:]...)...)))
	return nil
}
