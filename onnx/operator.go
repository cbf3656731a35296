package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

type values = []ops.Value

// converter builds an operator's outputs. It may give more than the node uses.
type converter func(c *call) values

var converters = map[string]converter{}

// define adds the converters of operators that have one output.
func define(table map[string]func(c *call) ops.Value) {
	for operator, build := range table {
		converters[operator] = func(c *call) values { return values{build(c)} }
	}
}

var errUnknown = errors.New("Gradwire does not know this operator") //nolint:staticcheck // it starts with a name

func (im *importer) addOperator(s *scope, n *proto.Node) {
	im.checkBudget()
	c := &call{importer: im, scope: s, node: n, attributes: s.frame.resolve(n.Attributes)}
	for _, name := range n.Inputs {
		c.inputs = append(c.inputs, s.lookup(name))
	}
	if f := im.functions[functionKey{n.Domain, n.Type, n.Overload}]; f != nil {
		c.inline(f)
		return
	}
	c.solidify(c.takesToken)
	c.adoptWeights()
	outputs, err := c.try()
	if err != nil && !errors.Is(err, errUnknown) {
		outputs, err = c.tryOtherGuesses(err)
	}
	if err != nil {
		c.keep(err)
		return
	}
	c.bind(outputs)
}

// try runs the operator's converter, and says why if that fails.
func (c *call) try() (values, error) {
	convert := converters[c.node.Type]
	if convert == nil || c.node.Domain != "" {
		return nil, errUnknown
	}
	return c.attempt(func(c *call) values {
		c.settleRanks()
		return c.roundingOnce(convert)
	})
}

// attempt leaves no trace of a conversion that fails.
func (c *call) attempt(convert converter) (outputs values, err error) {
	undo, inputs := c.checkpoint(), slices.Clone(c.inputs)
	defer func() {
		switch fault := recover().(type) {
		case nil:
			return
		case refusal:
			err = fault.error
		case runtime.Error:
			// Converters index by ranks and lists that the standard ties together and a file may not.
			err = fmt.Errorf("its inputs and attributes do not go together (%w)", fault)
		default:
			panic(fault)
		}
		undo()
		c.inputs = inputs
	}()
	outputs = convert(c)
	for i, name := range c.node.Outputs {
		if name != "" && i >= len(outputs) {
			refuse("its output %d is not supported", i)
		}
		if name != "" {
			checked(outputs[i])
		}
	}
	return outputs, nil
}

// checkpoint returns a function that forgets the operators added since, and what was said of them.
func (im *importer) checkpoint() (undo func()) {
	notes, kept, level, named := len(im.notes), im.kept, im.level, len(im.level.named)
	return func() { im.notes, im.kept, level.named = im.notes[:notes], kept, level.named[:named] }
}

// checked returns v, and refuses the operator if v could not be built.
func checked(v ops.Value) ops.Value {
	if located, ok := errors.AsType[*ops.Error](v.Err()); ok {
		panic(refusal{located.Err})
	} else if v.Err() != nil {
		panic(refusal{v.Err()})
	}
	return v
}

func (c *call) readsGuess() bool {
	return slices.ContainsFunc(c.inputs, func(v ops.Value) bool { return c.guessed[v] })
}

// tryOtherGuesses looks for types of the guessed inputs that suit the operator,
// so that it is blocked by the unknown node above it and is not a second problem.
func (c *call) tryOtherGuesses(first error) (values, error) {
	// Each guess would convert a body again, and so would those inside it.
	if !c.readsGuess() || slices.ContainsFunc(c.node.Attributes, func(a *proto.Attribute) bool { return a.Graph != nil }) {
		return nil, first
	}
	given := c.inputs
	defer func() { c.inputs = given }()
	for _, dtype := range tensor.DTypes() {
		for _, rank := range []int{4, 3, 2, 1, 5, 0} {
			c.inputs = slices.Clone(given)
			for i, v := range given {
				if c.guessed[v] {
					c.inputs[i] = c.standIn(dtype, unknownSizes(rank))
					c.standIns[c.inputs[i]], c.loose[c.inputs[i]] = c.source(v), true
				}
			}
			if outputs, err := c.try(); err == nil {
				return outputs, nil
			}
		}
	}
	return nil, first
}

// title names the operator in a note.
func (c *call) title() string {
	return fmt.Sprintf("%s %q", c.node.Type, cmp.Or(c.node.Name, c.firstOutput()))
}

func (c *call) firstOutput() string { return c.scope.frame.id(cmp.Or(c.node.Outputs...)) }
