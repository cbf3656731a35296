package ops

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

var axesAttr = AttrDef{Name: "axes", Kind: IntsKind, Help: "all by default"}

func axisAttr(byDefault int) AttrDef {
	return AttrDef{Name: "axis", Kind: IntKind, Default: Int(byDefault), Help: "negative counts from the end"}
}

func keepDimsAttr(byDefault bool) AttrDef {
	return AttrDef{Name: "keepDims", Kind: BoolKind, Default: Bool(byDefault), Help: "keeps each reduced axis with size 1"}
}

func init() {
	register(familyReduce,
		reduction("sum", Numbers, "Adds up the elements along axes.", "ReduceSum"),
		reduction("mean", Floats, "Averages the elements along axes.", "average", "ReduceMean"),
		reduction("prod", Numbers, "Multiplies the elements along axes.", "product", "ReduceProd"),
		reduction("maxElement", AnyTensor, "The greatest element along axes. NaN wins.", "amax", "ReduceMax").needingElements(),
		reduction("minElement", AnyTensor, "The least element along axes. NaN wins.", "amin", "ReduceMin").needingElements(),
		reduction("logSumExp", Floats, "log(sum(exp(x))), without overflow."),
		argReduction("argmax", "greatest"),
		argReduction("argmin", "least"),
		Def{
			Name: "cumsum", Help: "Running totals along an axis.",
			Inputs: []Port{{Name: "x", Accepts: Numbers}},
			Attrs: []AttrDef{
				axisAttr(0),
				{Name: "reverse", Kind: BoolKind, Default: Bool(false), Help: "runs from the end"},
				{Name: "exclusive", Kind: BoolKind, Default: Bool(false), Help: "leaves each element out of its own total"},
			},
			Verify: verifyAxis, Judge: judgeSame, Cost: costPerInput,
			Example: example(Attrs{"axis": Int(1)}, dims{2, 3}),
		},
	)
}

func verifyAxis(c *Call) error {
	_, err := geom.Axis(c.Int("axis"), c.Inputs[0].Rank())
	return err
}

// reducedAxes returns the axes that "axis" or else "axes" names.
func reducedAxes(c *Call) ([]int, error) {
	if c.Has("axis") {
		return geom.Axes([]int{c.Int("axis")}, c.Inputs[0].Rank())
	}
	return geom.Axes(c.Ints("axes"), c.Inputs[0].Rank())
}

// combiners let a reduction of a whole shape be known while checking.
var combiners = map[string]func(a, b int) int{
	"sum":        func(a, b int) int { return a + b },
	"prod":       func(a, b int) int { return a * b },
	"maxElement": func(a, b int) int { return max(a, b) },
	"minElement": func(a, b int) int { return min(a, b) },
}

func reduction(name string, accepts TypeSet, help string, aliases ...string) Def {
	return Def{
		Name: name, Help: help, Aliases: aliases,
		Inputs: []Port{{Name: "x", Accepts: accepts}},
		Attrs:  []AttrDef{axesAttr, keepDimsAttr(false)},
		Judge: func(c *Call) ([]Type, error) {
			axes, err := reducedAxes(c)
			return c.Inputs[0].shaped(geom.Reduced(c.Inputs[0].Shape, axes, c.Bool("keepDims"))), err
		},
		Eval: func(c *Call) []int {
			known, combine := c.Inputs[0].Known, combiners[name]
			if combine == nil || len(known) == 0 || c.Outputs[0].Shape.Size() != 1 {
				return nil
			}
			total := known[0]
			for _, n := range known[1:] {
				total = combine(total, n)
			}
			return []int{total}
		},
		Cost:    costPerInput,
		Example: example(Attrs{"axes": Ints{0, -1}}, dims{2, 3, 2}),
	}
}

// needingElements refuses a reduction over nothing, where it has no answer.
func (d Def) needingElements() Def {
	d.Verify = func(c *Call) error {
		axes, err := reducedAxes(c)
		for _, axis := range axes {
			if c.Inputs[0].Shape[axis] == 0 {
				return c.blamef(0, "axis %d of %v is empty, so there is no element to choose", axis, c.Inputs[0].Shape)
			}
		}
		return err
	}
	return d
}

func argReduction(name, which string) Def {
	return Def{
		Name: name, Help: "The int32 position of the " + which + " element along an axis: the first of ties, or the first NaN.",
		Inputs: []Port{{Name: "x"}},
		Attrs: []AttrDef{
			{Name: "axis", Kind: IntKind, Help: "by default, the position among all elements"}, keepDimsAttr(true),
		},
		Judge: func(c *Call) ([]Type, error) {
			axes, err := reducedAxes(c)
			positions := 1
			for _, axis := range axes {
				positions = geom.Times(positions, c.Inputs[0].Shape[axis])
			}
			if positions > math.MaxInt32 {
				return nil, fmt.Errorf("int32 cannot number %d elements", positions)
			}
			return []Type{{DType: tensor.Int32, Shape: geom.Reduced(c.Inputs[0].Shape, axes, c.Bool("keepDims"))}}, err
		},
		Cost:    costPerInput,
		Example: example(Attrs{"axis": Int(1)}, dims{2, 3}),
	}.needingElements()
}

func (v Value) reduce(op string, axes []int) Value {
	if len(axes) == 0 {
		return v.Op(op, nil)
	}
	return v.Op(op, Attrs{"axes": Ints(axes)})
}

// Sum adds up the elements along axes, or all of them. For keepDims, use Value.Op.
func (v Value) Sum(axes ...int) Value { return v.reduce("sum", axes) }

// Mean averages the elements along axes, or all of them.
func (v Value) Mean(axes ...int) Value { return v.reduce("mean", axes) }

// Prod multiplies the elements along axes, or all of them.
func (v Value) Prod(axes ...int) Value { return v.reduce("prod", axes) }

// MaxElement gives the greatest element along axes, or of all.
func (v Value) MaxElement(axes ...int) Value { return v.reduce("maxElement", axes) }

// MinElement gives the least element along axes, or of all.
func (v Value) MinElement(axes ...int) Value { return v.reduce("minElement", axes) }

// LogSumExp gives log(sum(exp(v))) along axes, or over all.
func (v Value) LogSumExp(axes ...int) Value { return v.reduce("logSumExp", axes) }

// Argmax gives the position of the greatest element along axis, which stays with size 1.
func (v Value) Argmax(axis int) Value { return v.Op("argmax", Attrs{"axis": Int(axis)}) }

// Argmin gives the position of the least element along axis, which stays with size 1.
func (v Value) Argmin(axis int) Value { return v.Op("argmin", Attrs{"axis": Int(axis)}) }

// Cumsum gives running totals along axis.
func (v Value) Cumsum(axis int) Value { return v.Op("cumsum", Attrs{"axis": Int(axis)}) }
