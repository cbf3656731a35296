package edit

import (
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Widen returns a copy of the top level with float64 for float32, in which stored values keep
// their float32 rounding. also is given each checked node's copy, which it may change further.
func Widen(checked *model.Checked, also func(e *model.Entry, copied *model.Node)) *model.Body {
	return checked.Top.Rewritten(func(e *model.Entry, n *model.Node) {
		if call := e.Op.Call(); call.Has("dtype") && call.DType("dtype") == tensor.Float32 {
			if n.Attrs["dtype"] = notation.FormatAttr(ops.DType(tensor.Float64)); e.Op.Stored() != nil {
				n.Value = model.TensorLiteral(e.Op.Stored())
			}
		}
		also(e, n)
	})
}
