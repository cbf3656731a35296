package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

var (
	dtypeAttr = AttrDef{Name: "dtype", Kind: DTypeKind, Default: DType(tensor.Float32), Help: "element type"}
	shapeAttr = AttrDef{Name: "shape", Kind: DimsKind, Help: "sizes, or names such as batch"}
	shapePort = attrPort("shape")
)

// attrPort declares the input that can supply the attribute of that name.
func attrPort(name string) Port { return Port{Name: name, Accepts: Integers, Optional: true} }

func init() {
	register(familySources,
		Def{
			Name: "variable", Traits: Source, Help: "A value that can be fed. With no stored value it is an input, which must be.",
			Aliases: []string{"input", "parameter", "placeholder", "weight"},
			Attrs: []AttrDef{
				dtypeAttr, shapeAttr,
				{Name: "trainable", Kind: BoolKind, Default: Bool(false), Help: "whether gradients are taken for it by default"},
			},
			Judge:   judgeStored,
			Eval:    func(c *Call) []int { return filled(c, c.context.Fed) },
			Example: func(g *Graph, _ string) Value { return g.sample(2, 3) },
		},
		Def{
			Name: "constant", Traits: Source, Help: "A fixed value.",
			Attrs: []AttrDef{dtypeAttr, shapeAttr},
			Verify: func(c *Call) error {
				if c.stored == nil {
					return errors.New("has no value")
				}
				return nil
			},
			Judge:   judgeStored,
			Eval:    func(c *Call) []int { return filled(c, c.stored) },
			Example: func(g *Graph, _ string) Value { return g.Constant(tensor.Vector[float32](1, 2, 3)) },
		},
		randomSource("uniform", "Random numbers from 0 up to 1, new in each run and each pass of a loop.", "rand"),
		randomSource("normal", "Gaussian random numbers of mean 0 and deviation 1, new in each run and each pass of a loop.", "randn"),
	)
}

func judgeStored(c *Call) ([]Type, error) {
	shape, err := c.Shape("shape")
	stored, fed := c.stored, c.context.Fed
	switch {
	case err != nil:
		return nil, err
	case stored != nil && stored.DType() != c.DType("dtype"):
		return nil, fmt.Errorf("its value is %v, but its dtype is %v", stored.DType(), c.DType("dtype"))
	case !c.Has("shape") && stored != nil:
		shape = stored.Shape()
	case !c.Has("shape") && fed != nil:
		shape = fed.Shape()
	}
	switch {
	case fed != nil && fed != stored:
		if !shapesAgree(fed.Shape(), shape) {
			return nil, fmt.Errorf("the data has shape %v, but the variable's shape is %v", fed.Shape(), shape)
		}
	case stored != nil && len(stored.Shape()) > 0 && !shapesAgree(stored.Shape(), shape):
		return nil, fmt.Errorf("its value has shape %v, but its shape is %v", stored.Shape(), shape)
	}
	return []Type{{DType: c.DType("dtype"), Shape: shape}}, nil
}

// filled returns the elements of value, repeated to the output's size if it is a scalar.
func filled(c *Call, value *tensor.Tensor) []int {
	known := smallInts(value)
	if len(known) == 1 {
		return slices.Repeat(known, c.Outputs[0].Shape.Size())
	}
	return known
}

func randomSource(name, help, alias string) Def {
	return Def{
		Name: name, Help: help, Aliases: []string{alias, "random"}, Random: true,
		Inputs: []Port{shapePort},
		Attrs:  []AttrDef{dtypeAttr, shapeAttr},
		Verify: func(c *Call) error {
			if !Floats.Has(Type{DType: c.DType("dtype")}) {
				return errors.New("dtype must be float16, bfloat16, float32 or float64")
			}
			return nil
		},
		Judge: func(c *Call) ([]Type, error) {
			shape, err := c.Shape("shape")
			return []Type{{DType: c.DType("dtype"), Shape: shape}}, err
		},
		Example: example(Attrs{"shape": Sizes(2, 3)}),
	}
}

// Input adds a variable that must be fed. A size of tensor.Unknown follows the
// data, and is saved as a named dimension. For names of your own, see InputDims.
func (g *Graph) Input(name string, dtype tensor.DType, shape ...int) Value {
	if name == "" {
		name = g.freshName("variable")
	}
	dims := Sizes(shape...)
	for axis, size := range shape {
		if size == tensor.Unknown {
			dims[axis] = Dim{Name: fmt.Sprintf("%s_%d", name, axis)}
		}
	}
	return g.InputDims(name, dtype, dims...)
}

// InputDims adds a variable that must be fed. Axes with the same name must be fed the same size.
func (g *Graph) InputDims(name string, dtype tensor.DType, shape ...Dim) Value {
	return g.Add(Spec{Op: "variable", Name: name, Attrs: Attrs{"dtype": DType(dtype), "shape": Dims(shape)}}).Output(0)
}

// Variable adds a trainable variable that holds value unless it is fed. The
// tensor is shared, so a change to its elements shows in later runs.
func (g *Graph) Variable(name string, value *tensor.Tensor) Value {
	return g.stored("variable", name, value, Attrs{"trainable": Bool(value != nil && Floats.Has(Type{DType: value.DType()}))})
}

// Zeros adds a trainable variable that holds zeros unless it is fed.
func (g *Graph) Zeros(name string, dtype tensor.DType, shape ...int) Value {
	return g.stored("variable", name, tensor.Zeros(dtype),
		Attrs{"trainable": Bool(Floats.Has(Type{DType: dtype})), "shape": Sizes(shape...)})
}

// Constant adds a fixed value. The tensor must not change afterwards.
func (g *Graph) Constant(value *tensor.Tensor) Value { return g.stored("constant", "", value, Attrs{}) }

func (g *Graph) stored(op, name string, value *tensor.Tensor, attrs Attrs) Value {
	if value != nil {
		attrs["dtype"] = DType(value.DType())
		if attrs["shape"] == nil {
			attrs["shape"] = Sizes(value.Shape()...)
		}
	}
	return g.Add(Spec{Op: op, Name: name, Value: value, Attrs: attrs}).Output(0)
}

// Scalar adds a constant with no axes.
func (g *Graph) Scalar(dtype tensor.DType, value float64) Value {
	t, err := tensor.Scalar(value).Convert(dtype)
	if err != nil {
		n := &Node{name: "constant", provenance: provenance{callers: callers(), forward: g.forward}}
		return Failed(n.Errorf("%v does not fit %v", value, dtype))
	}
	return g.Constant(t)
}

// Scalar adds a constant with no axes and v's element type.
func (v Value) Scalar(value float64) Value {
	if err := v.Err(); err != nil {
		return Failed(err)
	}
	return v.node.graph.Scalar(v.Type().DType, value)
}

// Uniform adds random numbers from 0 up to 1.
func (g *Graph) Uniform(dtype tensor.DType, shape ...int) Value {
	return g.Op("uniform", Attrs{"dtype": DType(dtype), "shape": Sizes(shape...)})
}

// Normal adds Gaussian random numbers of mean 0 and deviation 1.
func (g *Graph) Normal(dtype tensor.DType, shape ...int) Value {
	return g.Op("normal", Attrs{"dtype": DType(dtype), "shape": Sizes(shape...)})
}
