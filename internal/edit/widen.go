package edit

import (
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Widen returns a copy of the top level with float64 for every float that has arithmetic, in which stored values
// keep their rounding. also is given each checked node's copy, which it may change further.
func Widen(checked *model.Checked, also func(e *model.Entry, copied *model.Node)) *model.Body {
	return checked.Top.Rewritten(func(e *model.Entry, n *model.Node) {
		if call := e.Op.Call(); call.Has("dtype") && isBelowDouble(call.DType("dtype")) {
			if n.Attrs["dtype"] = notation.FormatAttr(ops.DType(tensor.Float64)); e.Op.Stored() != nil {
				n.Value = model.TensorLiteral(e.Op.Stored())
			}
		}
		also(e, n)
	})
}

func isBelowDouble(dtype tensor.DType) bool {
	return dtype != tensor.Float64 && ops.Floats.Has(ops.Type{DType: dtype})
}
