package ops

import (
	"github.com/gradwire/gradwire/internal/geom"
)

var matmulDef = Def{
	Name:    "matmul",
	Help:    "The matrix product over the last two axes. Leading axes broadcast, and vectors work as in NumPy.",
	Aliases: []string{"dot", "mm", "bmm", "gemm", "@"},
	Inputs:  []Port{{Name: "a", Accepts: Numbers, Matched: true}, {Name: "b", Accepts: Numbers, Matched: true}},
	Attrs: []AttrDef{
		{Name: "transposeA", Kind: BoolKind, Default: Bool(false), Help: "swaps the last two axes of a first"},
		{Name: "transposeB", Kind: BoolKind, Default: Bool(false), Help: "swaps the last two axes of b first"},
	},
	Verify: func(c *Call) error {
		for i, input := range c.Inputs[:2] {
			if input.Rank() == 0 {
				return c.blamef(i, "%s is a scalar: use mul", c.portName(i))
			}
		}
		return nil
	},
	Judge: func(c *Call) ([]Type, error) {
		a, b := c.Inputs[0], c.Inputs[1]
		p := product(c)
		if !geom.Agree(p.InnerA, p.InnerB) {
			return nil, c.blamef(1, "shapes %v and %v do not multiply: a has %d columns and b has %d rows", a.Shape,
				b.Shape, p.InnerA, p.InnerB)
		}
		shape, err := geom.Broadcast(p.BatchA, p.BatchB)
		if err != nil {
			return nil, c.blamef(1, "the leading axes of %v and %v do not broadcast", a.Shape, b.Shape)
		}
		if a.Rank() > 1 {
			shape = append(shape, p.Rows)
		}
		if b.Rank() > 1 {
			shape = append(shape, p.Columns)
		}
		return a.shaped(shape), nil
	},
	Cost:    func(c *Call) float64 { return 2 * costPerOutput(c) * float64(product(c).InnerA) },
	Example: example(nil, dims{2, 2, 3}, dims{3, 4}),
}

func product(c *Call) geom.Product { return geom.NewProduct(c, c.Inputs[0].Shape, c.Inputs[1].Shape) }

// MatMul gives the matrix product of v and b.
func (v Value) MatMul(b Value) Value { return v.Op("matmul", nil, b) }
