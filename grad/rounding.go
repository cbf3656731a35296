package grad

import "github.com/gradwire/gradwire/ops"

func init() {
	registerFlat("round")
	for _, op := range []string{"mod", "fmod"} {
		binary(op, func(a, b, y, dy ops.Value) (da, db ops.Value) {
			// The quotient comes from y, since a ÷ b may round up to the next whole number.
			return dy, dy.Mul(y.Sub(a).Div(b).Round())
		})
	}
}
