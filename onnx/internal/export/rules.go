package export

import (
	"maps"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

// call is a node being exported. Its Call gives the attributes; the sizes there must not be used.
type call struct {
	*exporter
	*ops.Call
	node *ops.Node
	// in has a value for each input, which is nil if that is not wired.
	in []*value
}

// rule writes a node and returns its outputs, or returns nil to have its expansion written.
type rule func(*call) []*value

var rules = map[string]rule{}

// register adds rules for ops that have one output.
func register(table map[string]func(*call) *value) {
	for op, write := range table {
		rules[op] = func(c *call) []*value {
			if result := write(c); result != nil {
				return []*value{result}
			}
			return nil
		}
	}
}

func registerMany(table map[string]rule) { maps.Copy(rules, table) }

// Decided reports whether an op has a rule, which may be to refuse it, or an expansion.
func Decided(def *ops.Def) bool { return rules[def.Name] != nil || def.Expand != nil }

// direct writes an op as the operator that means the same.
func direct(operator string) func(*call) *value {
	return func(c *call) *value { return c.op(operator, c.in...) }
}

func unchanged(c *call) *value { return c.in[0] }

// refuse records why the node cannot be exported. It returns stand-ins for
// the outputs, so that the rest of the graph is looked at too.
func (c *call) refuse(reason string) []*value {
	c.refusals.add(c.entry, reason)
	return each(c.Outputs, func(out ops.Operand) *value { return c.newValue("refused", out.Type) })
}

// axis returns the attribute "axis" counted from the front of v.
func (c *call) axis(v *value) int {
	axis, _ := geom.Axis(c.Int("axis"), v.Rank()) // the node has been checked
	return axis
}

// writtenAxis is the attribute "axis" of the first input. It stays counted from the back where the rank may change.
func (c *call) writtenAxis() attribute {
	if c.in[0].shaped {
		return intAttr("axis", c.axis(c.in[0]))
	}
	return intAttr("axis", c.Int("axis"))
}

// axes returns the axes of the first input that "axis" or else "axes" names.
func (c *call) axes() []int {
	list := c.Ints("axes")
	if c.Has("axis") {
		list = []int{c.Int("axis")}
	}
	axes, _ := geom.Axes(list, c.in[0].Rank()) // the node has been checked
	return axes
}

// alongAxis applies write to the first input and its "axis". ONNX gives a scalar no axis, so it borrows one.
func (c *call) alongAxis(write func(x *value, axis int) *value) *value {
	if x := c.in[0]; x.Rank() > 0 {
		return write(x, c.axis(x))
	}
	return c.reshape(write(c.unsqueeze(c.in[0], 0), 0), ints())
}
