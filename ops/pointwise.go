package ops

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register(familyMaths,
		binary("add", AnyTensor, "a + b. For bool, a or b.", "plus", "+", "or").evaluating(func(a, b int) int { return a + b }),
		binary("sub", Numbers, "a − b.", "subtract", "minus", "-").evaluating(func(a, b int) int { return a - b }),
		binary("mul", AnyTensor, "a × b, element by element. For bool, a and b.", "multiply", "times", "*", "and").
			evaluating(func(a, b int) int { return a * b }),
		binary("div", Numbers, "a ÷ b. Integers truncate, and dividing them by zero is an error.", "divide", "/").
			dividing(func(a, b int) int { return a / b }),
		matmulDef,
		binary("pow", Numbers, "a to the power b.", "power", "**"),
		binary("max", AnyTensor, "The greater of a and b. NaN wins.", "maximum").evaluating(func(a, b int) int { return max(a, b) }).
			keepingFinite(),
		binary("min", AnyTensor, "The lesser of a and b. NaN wins.", "minimum").evaluating(func(a, b int) int { return min(a, b) }).
			keepingFinite(),
		unary("neg", Numbers, "−x.", "negative").keepingFinite(),
		unary("abs", Numbers, "The magnitude of x.", "absolute").keepingFinite(),
		unary("sgn", Numbers, "−1, 0 or 1 by the sign of x. NaN gives 0.", "sign"),
		unary("exp", Floats, "e to the power x."),
		unary("expm1", Floats, "exp(x) − 1, exact near 0."),
		unary("log", Floats, "The natural logarithm.", "ln"),
		unary("log1p", Floats, "log(1 + x), exact near 0."),
		unary("sqrt", Floats, "The square root."),
		unary("erf", Floats, "The error function."),
		unary("floor", Numbers, "Rounds down."),
		unary("ceil", Numbers, "Rounds up."),
		clipDef,
		castDef,
	)
	register(familyTrigonometry,
		unary("sin", Floats, "The sine, in radians."),
		unary("cos", Floats, "The cosine, in radians."),
		unary("tan", Floats, "The tangent, in radians."),
		unary("asin", Floats, "The inverse sine.", "arcsin"),
		unary("acos", Floats, "The inverse cosine.", "arccos"),
		unary("atan", Floats, "The inverse tangent.", "arctan"),
		binary("atan2", Floats, "The angle of the point (b, a).", "arctan2"),
		unary("sinh", Floats, "The hyperbolic sine."),
		unary("cosh", Floats, "The hyperbolic cosine."),
		unary("tanh", Floats, "The hyperbolic tangent."),
		unary("asinh", Floats, "The inverse hyperbolic sine.", "arcsinh"),
		unary("acosh", Floats, "The inverse hyperbolic cosine.", "arccosh").withExample(func(g *Graph, _ string) Value {
			return g.sample(2, 3).AddScalar(1).Acosh()
		}),
		unary("atanh", Floats, "The inverse hyperbolic tangent.", "arctanh"),
	)
	register(familyCompare,
		comparison("lt", "a < b", []int{-1}, "less", "<"),
		comparison("lte", "a ≤ b", []int{-1, 0}, "le", "<="),
		comparison("gt", "a > b", []int{1}, "greater", ">"),
		comparison("gte", "a ≥ b", []int{0, 1}, "ge", ">="),
		comparison("eq", "a = b", []int{0}, "equal", "=="),
		comparison("neq", "a ≠ b", []int{-1, 1}, "ne", "!="),
		Def{
			Name: "where", Traits: Moves | KeepsFinite, Help: "a where the condition is not zero, and b elsewhere.",
			Aliases: []string{"select"},
			Inputs:  []Port{{Name: "condition"}, matchedPort("a"), matchedPort("b")},
			Judge: func(c *Call) ([]Type, error) {
				shape, err := broadcastInputs(c)
				return c.Inputs[1].shaped(shape), err
			},
			Eval: evalWhere, Cost: costPerOutput,
			Example: func(g *Graph, _ string) Value {
				return g.Constant(tensor.Vector(true, false, true)).Where(g.sample(2, 3), g.sample(3))
			},
		},
	)
}

func (d Def) withExample(example func(*Graph, string) Value) Def {
	d.Example = example
	return d
}

func judgeSame(c *Call) ([]Type, error) { return []Type{c.Inputs[0].Type}, nil }

func evalSame(c *Call) []int { return c.Inputs[0].Known }

func costPerOutput(c *Call) float64 { return float64(c.Outputs[0].Shape.Size()) }

func costPerInput(c *Call) float64 { return float64(c.Inputs[0].Shape.Size()) }

func unary(name string, accepts TypeSet, help string, aliases ...string) Def {
	return Def{
		Name: name, Help: help, Aliases: aliases,
		Inputs: []Port{{Name: "x", Accepts: accepts}},
		Judge:  judgeSame, Cost: costPerOutput,
		Example: func(g *Graph, op string) Value {
			x := g.sample(2, 3)
			if op != "log" && op != "sqrt" {
				x = x.SubScalar(0.5)
			}
			return x.Op(op, nil)
		},
	}
}

func binary(name string, accepts TypeSet, help string, aliases ...string) Def {
	return Def{
		Name: name, Help: help, Aliases: aliases,
		Inputs: []Port{{Name: "a", Accepts: accepts, Matched: true}, {Name: "b", Accepts: accepts, Matched: true}},
		Judge: func(c *Call) ([]Type, error) {
			shape, err := broadcastInputs(c)
			switch {
			case c.DType("dtype") == tensor.String:
				return nil, errors.New("dtype must be a number or bool")
			case c.Has("dtype"):
				return []Type{{DType: c.DType("dtype"), Shape: shape}}, err
			case !c.Inputs[0].DType.HasArithmetic():
				return []Type{{DType: tensor.Bool, Shape: shape}}, err
			}
			return c.Inputs[0].shaped(shape), err
		},
		Cost:    costPerOutput,
		Example: example(nil, dims{2, 1, 3}, dims{2, 1}),
	}
}

// comparison takes the results of cmp.Compare for which the test holds.
func comparison(name, test string, holdsFor []int, aliases ...string) Def {
	accepts := AnyTensor
	if name == "eq" || name == "neq" {
		accepts = AnyElements
	}
	def := binary(name, accepts, "1 where "+test+", and 0 elsewhere.", aliases...).evaluating(func(a, b int) int {
		if slices.Contains(holdsFor, cmp.Compare(a, b)) {
			return 1
		}
		return 0
	})
	def.Attrs = []AttrDef{{Name: "dtype", Kind: DTypeKind, Help: "element type of the result; the operands' by default"}}
	return def
}

func broadcastInputs(c *Call) (shape tensor.Shape, err error) {
	shape = c.Inputs[0].Shape
	for i, input := range c.Inputs[1:] {
		if !input.Wired || input.Shape.Equal(shape) {
			continue
		}
		if shape, err = geom.Broadcast(shape, input.Shape); err != nil {
			return nil, c.Blame(i+1, err)
		}
	}
	return shape, nil
}

// evaluating lets a binary op compute shapes while checking.
func (d Def) evaluating(op func(a, b int) int) Def {
	d.Eval = func(c *Call) []int {
		return evalPointwise(c, 2, func(x []int) int { return op(x[0], x[1]) })
	}
	return d
}

// dividing is evaluating for an op whose b must not be zero.
func (d Def) dividing(op func(a, b int) int) Def {
	divide := d.evaluating(op).Eval
	d.Eval = func(c *Call) []int {
		if slices.Contains(c.Inputs[1].Known, 0) {
			return nil // an error only if the node runs
		}
		return divide(c)
	}
	return d
}

var castDef = Def{
	Name:   "cast",
	Traits: ReshapeIfSameSize,
	Help: "Converts the element type. Floats round to the nearest, and overflow to infinity. They become integers by truncation, " +
		"held to the type's range, with NaN as 0. Integers wrap.",
	Aliases: []string{"astype", "to", "convert"},
	Inputs:  []Port{xPort},
	Attrs:   []AttrDef{dtypeAttr},
	Verify: func(c *Call) error {
		if from, to := c.Inputs[0].DType, c.DType("dtype"); (from == tensor.String) != (to == tensor.String) {
			return fmt.Errorf("%v cannot be cast to %v", from, to)
		}
		return nil
	},
	Judge: func(c *Call) ([]Type, error) {
		return []Type{{DType: c.DType("dtype"), Shape: c.Inputs[0].Shape}}, nil
	},
	Eval:    evalSame,
	Example: example(Attrs{"dtype": DType(tensor.Float64)}, dims{2, 3}),
}

var clipDef = Def{
	Name: "clip", Help: "Holds x between min and max. The gradient passes wherever x is unchanged.", Aliases: []string{"clamp"},
	Inputs: []Port{{Name: "x", Accepts: Numbers}},
	Attrs: []AttrDef{
		{Name: "min", Kind: FloatKind, Help: "lowest result; none by default"},
		{Name: "max", Kind: FloatKind, Help: "highest result; none by default"},
	},
	Verify: func(c *Call) error {
		for side, name := range []string{"min", "max"} {
			bound, none := c.Float(name), math.Inf(2*side-1)
			if _, err := tensor.Scalar(bound).Convert(c.Inputs[0].DType); math.IsNaN(bound) || err != nil && bound != none {
				return errors.New(name + " must be a number that x's element type can hold")
			}
		}
		return nil
	},
	Judge: judgeSame, Cost: costPerOutput,
	Expand: func(c *Call, in []Value) []Value {
		x := in[0].Op("identity", nil)
		if c.Has("min") && !math.IsInf(c.Float("min"), -1) {
			low := x.Scalar(c.Float("min"))
			x = x.Lt(low).Where(low, x)
		}
		if c.Has("max") && !math.IsInf(c.Float("max"), 1) {
			high := x.Scalar(c.Float("max"))
			x = x.Gt(high).Where(high, x)
		}
		return []Value{x}
	},
	Example: example(Attrs{"min": Float(0.3), "max": Float(0.7)}, dims{2, 3}),
}
