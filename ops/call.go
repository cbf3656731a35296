package ops

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// mostKnown is the longest value that checking follows: enough for any shape.
const mostKnown = 64

// Operand is what checking knows of a value.
type Operand struct {
	Type
	// Wired is false for an optional input that was left out.
	Wired bool
	// Known holds the elements of a small integer or bool tensor, where checking can tell them.
	Known []int
}

// OperandOf describes data that is at hand.
func OperandOf(t *tensor.Tensor) Operand {
	return Operand{Type{DType: t.DType(), Shape: t.Shape()}, true, smallInts(t)}
}

func smallInts(t *tensor.Tensor) []int {
	if t == nil || !canBeKnown(t.DType()) || t.Len() > mostKnown {
		return nil
	}
	ints := make([]int, t.Len())
	for i := range ints {
		ints[i] = int(t.Int(i))
	}
	return wrapped(t.DType(), ints)
}

func canBeKnown(dtype tensor.DType) bool { return dtype.IsInteger() || dtype == tensor.Bool }

// wrapped makes known elements overflow as their element type does. It gives nil if an int cannot hold the result.
func wrapped(dtype tensor.DType, known []int) []int {
	if dtype == tensor.Uint64 && slices.ContainsFunc(known, func(n int) bool { return n < 0 }) {
		return nil
	}
	known = slices.Clone(known)
	for i, n := range known {
		known[i] = int(dtype.Int(dtype.FromInt(int64(n))))
	}
	return known
}

// Call is one use of an op: what its verifier, judge and kernels see. Its
// attribute getters return the default, or else zero, for an attribute left out.
type Call struct {
	Def *Def
	// Inputs has an entry for every port, wired or not.
	Inputs []Operand
	// Outputs is set once the judge has spoken.
	Outputs []Operand

	attrs   []Attr          // in the order of Def.Attrs: a map for each node would double a graph's memory
	pending map[string]bool // attributes wired to an input that is not Known
	stored  *tensor.Tensor
	context Context
}

// Context is what a call's types depend on, besides its inputs and attributes.
type Context struct {
	// Sizes gives the size of each named dimension.
	Sizes map[string]int
	// Fed is the data that a variable is taken to hold, so that shapes which follow from it resolve.
	Fed *tensor.Tensor
	// Carries are the types of the enclosing loop's carries.
	Carries []Type
	// Bodies has the output types of each of the node's own bodies.
	Bodies [][]Type
}

func attr[T Attr](c *Call, name string) T {
	value, _ := c.get(name).(T)
	return value
}

func (c *Call) get(name string) Attr {
	for i, value := range c.attrs {
		if c.Def.Attrs[i].Name == name {
			return value
		}
	}
	return nil
}

func (c *Call) set(name string, value Attr) { c.attrs[c.Def.attrIndex(name)] = value }

// Has reports whether the attribute was given or has a default.
func (c *Call) Has(name string) bool { return c.get(name) != nil }

// Int returns an attribute of IntKind.
func (c *Call) Int(name string) int { return int(attr[Int](c, name)) }

// Float returns an attribute of FloatKind.
func (c *Call) Float(name string) float64 { return float64(attr[Float](c, name)) }

// Bool returns an attribute of BoolKind.
func (c *Call) Bool(name string) bool { return bool(attr[Bool](c, name)) }

// Text returns an attribute of TextKind.
func (c *Call) Text(name string) string { return string(attr[Text](c, name)) }

// Ints returns an attribute of IntsKind or BoundsKind, which the caller must not change.
func (c *Call) Ints(name string) []int { return attr[Ints](c, name) }

// Dims returns an attribute of DimsKind as it was written.
func (c *Call) Dims(name string) Dims { return attr[Dims](c, name) }

// DType returns an attribute of DTypeKind.
func (c *Call) DType(name string) tensor.DType { return tensor.DType(attr[DType](c, name)) }

// Shape returns an attribute of DimsKind with its names resolved.
func (c *Call) Shape(name string) (tensor.Shape, error) {
	dims := c.Dims(name)
	if c.pending[name] {
		return unknownShape(len(dims)), nil
	}
	if slices.ContainsFunc(dims, func(d Dim) bool { return d.Name == "" && d.Size < 0 }) {
		return nil, fmt.Errorf("%s %v has a negative size; for a size that follows the data, write a name such as \"batch\"", name, dims)
	}
	shape := dims.Resolve(c.context.Sizes)
	return shape, shape.Validate()
}

// Pending reports whether some attribute comes from an input that is known
// only at run time. Such an attribute has the right length and no meaning.
func (c *Call) Pending() bool { return len(c.pending) > 0 }

// Signature is the same for two calls only if they have the same op, attributes, types and Known elements.
func (c *Call) Signature() string {
	text := []byte(c.Def.Name)
	for _, o := range slices.Concat(c.Inputs, c.Outputs) {
		text = strconv.AppendBool(append(text, ';', byte(o.DType), byte(o.Stack)), o.Wired)
		for _, n := range slices.Concat(o.Shape, []int{math.MinInt}, o.Known) {
			text = strconv.AppendInt(append(text, ' '), int64(n), 36)
		}
	}
	for _, value := range c.attrs {
		text = fmt.Appendf(text, ";%#v", value)
	}
	return string(text)
}

// Blame marks err as the fault of input i, so that the editor can show which wire is wrong.
func (c *Call) Blame(i int, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Port: i, Err: err}
}

func (c *Call) blamef(i int, format string, args ...any) error {
	return c.Blame(i, fmt.Errorf(format, args...))
}

// portName words input i for a message.
func (c *Call) portName(i int) string {
	port, _ := c.Def.Port(i)
	if port.Variadic {
		return fmt.Sprintf("input %d", i)
	}
	return port.Name
}

// check verifies and judges the call, and sets Outputs.
func (c *Call) check(given Attrs) error {
	if err := c.verifyPorts(); err != nil {
		return err
	}
	if err := c.verifyAttrs(given); err != nil {
		return err
	}
	if c.Def.Random {
		if err := c.verifyPass(); err != nil {
			return err
		}
	}
	if c.Def.Verify != nil {
		if err := c.Def.Verify(c); err != nil {
			return err
		}
	}
	types, err := c.Def.Judge(c)
	if err != nil {
		return err
	}
	if len(types) == 0 {
		return errors.New("its judge gave no output type")
	}
	c.Outputs = make([]Operand, len(types))
	for i, t := range types {
		if err := t.Shape.Validate(); err != nil {
			return err
		}
		c.Outputs[i] = Operand{Type: t, Wired: true}
	}
	if c.Def.Eval != nil && len(types) == 1 && types[0].Stack == 0 && canBeKnown(types[0].DType) {
		if size := types[0].Shape.Size(); size >= 0 && size <= mostKnown {
			c.Outputs[0].Known = wrapped(types[0].DType, c.Def.Eval(c))
		}
	}
	return nil
}

func (c *Call) verifyPorts() error {
	ports := c.Def.Inputs
	for i := len(c.Inputs); i < len(ports) && (!ports[i].Variadic || !ports[i].Optional); i++ {
		c.Inputs = append(c.Inputs, Operand{})
	}
	first := -1 // the first wired port that is Matched
	for i, input := range c.Inputs {
		port, exists := c.Def.Port(i)
		switch {
		case !input.Wired && (!exists || port.Optional && !port.Variadic):
		case !exists:
			return fmt.Errorf("takes at most %s, not %d", humanize.Count(len(ports), "input"), len(c.Inputs))
		case !input.Wired && port.Variadic:
			return c.blamef(i, "input %d is not wired", i)
		case !input.Wired:
			return c.blamef(i, "input %s is not wired", port.Name)
		case !port.Accepts.Has(input.Type):
			return c.blamef(i, "%s must be %v, not %v%s", c.portName(i), port.Accepts, input.Type, castHint(port, input.Type))
		case port.Matched && first < 0:
			first = i
		case port.Matched && input.DType != c.Inputs[first].DType:
			return c.blamef(i, "%s is %v but %s is %v: cast one of them",
				c.portName(first), c.Inputs[first].DType, c.portName(i), input.DType)
		}
	}
	return nil
}

func castHint(port Port, t Type) string {
	if t.Stack > 0 || port.Accepts == Stacks || t.DType == tensor.String {
		return ""
	}
	if !t.DType.HasArithmetic() {
		return fmt.Sprintf(": %v has no arithmetic, so cast it to %v", t.DType, t.DType.Wide())
	}
	return ": cast it"
}

func (c *Call) verifyAttrs(given Attrs) error {
	if err := c.takeAttrs(given); err != nil {
		return err
	}
	for i, input := range c.Inputs {
		if input.Wired && c.Def.SetsAttr(i) {
			if err := c.takeAttrFromInput(i); err != nil {
				return c.Blame(i, err)
			}
		}
	}
	for i, def := range c.Def.Attrs {
		switch {
		case c.attrs[i] != nil:
		case def.Required:
			return fmt.Errorf("attribute %s is not set", def.Name)
		default:
			c.attrs[i] = def.Default
		}
	}
	return nil
}

func (c *Call) takeAttrs(given Attrs) error {
	c.attrs = make([]Attr, len(c.Def.Attrs))
	known := 0
	for i, def := range c.Def.Attrs {
		value, listed := given[def.Name]
		if listed {
			known++
		}
		if value == nil {
			continue
		}
		var fits bool
		if c.attrs[i], fits = coerce(value, def.Kind); !fits {
			return fmt.Errorf("attribute %s must be %v", def.Name, def.Kind)
		}
	}
	if known == len(given) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, err := c.Def.Attr(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) takeAttrFromInput(i int) error {
	input, name := c.Inputs[i], c.portName(i)
	length := input.Shape.Size()
	if input.Rank() > 1 || length < 0 || length > mostKnown {
		return fmt.Errorf("%s must be a short vector of known length, not %v", name, input.Type)
	}
	entries := make(Ints, length)
	for k := range entries {
		entries[k] = 1
		if input.Known != nil {
			entries[k] = max(input.Known[k], Open+1)
		}
	}
	if input.Known == nil && length > 0 {
		if c.pending == nil {
			c.pending = map[string]bool{}
		}
		c.pending[name] = true
	}
	def, _ := c.Def.Attr(name)
	value, _ := coerce(entries, def.Kind)
	c.set(name, value)
	return nil
}
