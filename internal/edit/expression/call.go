package expression

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

func (b *builder) call(t *term) *value {
	callee, arguments := t.operands[0], t.operands[1:]
	switch {
	case callee.kind == attribute && !b.isLibrary(callee.operands[0]):
		arguments = append([]*term{callee.operands[0]}, arguments...)
	case callee.kind != name && callee.kind != attribute:
		fail(callee, "only an op can be called")
	}
	return b.function(callee, arguments)
}

// function applies what callee names.
func (b *builder) function(callee *term, arguments []*term) *value {
	def := opFor(callee.text)
	if v := b.rearranged(callee, arguments); v != nil {
		return v
	}
	if dtype, known := dtypeNamed(callee); known && def == nil {
		return b.convert(callee, dtype, arguments)
	}
	byCount := formulas[plain(callee.text)]
	if callee.kind == attribute && callee.text == "div" { // PyTorch's, which does not truncate as the op does
		def, byCount = nil, formulas["divide"]
	}
	if byCount != nil && def == nil {
		if byCount[len(arguments)] == "" || slices.ContainsFunc(arguments, func(t *term) bool { return t.kind == keyword }) {
			fail(callee, "%s takes %s, and no keywords", callee.text,
				humanize.Count(slices.Max(slices.Collect(maps.Keys(byCount))), "value"))
		}
		var values []*value
		for _, argument := range arguments {
			values = append(values, b.value(argument))
		}
		return b.expand(callee, byCount[len(arguments)], values...)
	}
	switch {
	case def == nil:
		_, err := ops.Lookup(callee.text)
		fail(callee, "%v", err)
	case isAmong(def.Name, "while case carry variable constant"):
		fail(callee, "%s cannot be written in an expression: add it from the palette", def.Name)
	case callee.text == def.Name && isAmong(def.Name, "max min") && b.reduces(callee, arguments):
		def = opFor(def.Name + "Element")
	}
	c := &binding{builder: b, callee: callee, def: def, attrs: map[string]json.RawMessage{}}
	return c.bind(arguments)
}

// reduces tells max(x) and x.max(1) from max(a, b) and max(x, 0).
func (b *builder) reduces(callee *term, arguments []*term) bool {
	if len(arguments) < 2 || arguments[1].kind == keyword {
		return true
	}
	_, isConstant := b.constant(arguments[1])
	return isConstant && callee.kind == attribute
}

// binding matches a call's arguments to an op's ports and attributes.
type binding struct {
	*builder
	callee *term
	def    *ops.Def
	inputs []*value
	attrs  map[string]json.RawMessage
	// bias is the third argument of PyTorch's convolutions.
	bias *value
}

func (c *binding) bind(arguments []*term) *value {
	count := slices.IndexFunc(arguments, func(t *term) bool { return t.kind == keyword })
	if count < 0 {
		count = len(arguments)
	}
	c.bindAttrs(c.bindPorts(arguments[:count]))
	for _, argument := range arguments[count:] {
		c.bindKeyword(argument)
	}
	c.followLibrary(count)
	for i, port := range c.def.Inputs {
		if !port.Optional && (i >= len(c.inputs) || c.inputs[i] == nil) {
			fail(c.callee, "%s needs a value for %s", c.def.Name, port.Name)
		}
	}
	for _, attr := range c.def.Attrs {
		wired := slices.IndexFunc(c.def.Inputs, func(port ops.Port) bool { return port.Name == attr.Name })
		if attr.Required && c.attrs[attr.Name] == nil && (wired < 0 || wired >= len(c.inputs)) {
			fail(c.callee, "%s needs %s=", c.def.Name, attr.Name)
		}
	}
	v := c.apply(c.callee, c.def.Name, c.attrs, c.inputs...)
	if c.bias != nil {
		return c.apply(c.callee, "addBias", nil, v, c.bias)
	}
	return v
}

// bindPorts wires the leading arguments, and returns the rest.
func (c *binding) bindPorts(arguments []*term) []*term {
	for ; len(arguments) > 0; arguments = arguments[1:] {
		t, i := arguments[0], len(c.inputs)
		port, exists := c.def.Port(i)
		_, isConstant := c.constant(t)
		switch {
		case i == 2 && isAmong(c.def.Name, "convolution convolutionTranspose") && !isConstant:
			if !t.is(name, "None") {
				c.bias = c.value(t)
			}
			return arguments[1:]
		case !exists || port.Optional && (isConstant || t.kind == list || t.kind == quoted && c.named(t) == nil) ||
			port.Variadic && i > 0 && isConstant:
			return arguments
		case port.Variadic && t.kind == list:
			for _, entry := range t.operands {
				c.inputs = append(c.inputs, c.value(entry))
			}
			return arguments[1:]
		}
		c.inputs = append(c.inputs, c.value(t))
	}
	return nil
}

func (c *binding) bindAttrs(arguments []*term) {
	attrs := c.def.Attrs
	if i := slices.IndexFunc(attrs, func(attr ops.AttrDef) bool { return attr.Name == "shape" }); i > 0 {
		attrs = attrs[i:]
	}
	// As in x.view(2, 3), which is x.view((2, 3)).
	if len(arguments) > 1 && len(attrs) > 0 && isAmong(attrs[0].Name, "shape order repetitions") && arguments[0].kind != list {
		arguments = []*term{{list, "", arguments[0].column, arguments}}
	}
	for i, argument := range arguments {
		if i == len(attrs) {
			fail(argument, "%s takes no more arguments", c.def.Name)
		}
		c.setAttr(attrs[i], argument)
	}
}

func (c *binding) bindKeyword(argument *term) {
	if argument.kind != keyword {
		fail(argument, "an argument with no name cannot follow one with a name")
	}
	given := argument.operands[0]
	attr, err := attrFor(c.def, argument.text)
	port := slices.IndexFunc(c.def.Inputs, func(port ops.Port) bool { return port.Name == argument.text })
	_, isConstant := c.constant(given)
	switch {
	case port >= 0 && (err != nil || !isConstant && given.kind != list):
		if c.inputs = append(c.inputs, make([]*value, max(port+1-len(c.inputs), 0))...); c.inputs[port] != nil {
			fail(argument, "%s is given twice", argument.text)
		}
		c.inputs[port] = c.value(given)
	case argument.text == "bias" && strings.HasPrefix(c.def.Name, "convolution"):
		if !given.is(name, "None") {
			c.bias = c.value(given)
		}
	case err != nil:
		fail(argument, "%s: %v", c.def.Name, err)
	case c.attrs[attr.Name] != nil:
		fail(argument, "%s is given twice", attr.Name)
	default:
		c.setAttr(attr, given)
	}
}

func (c *binding) setAttr(attr ops.AttrDef, t *term) {
	parsed, err := notation.ParseAttr(attr, json.RawMessage(c.attrText(attr, t)))
	if err != nil {
		fail(t, "%v", err)
	}
	// One number is for every spatial axis, as in PyTorch.
	if one, isList := parsed.(ops.Ints); isList && t.kind != list &&
		isAmong(attr.Name, "dims stride padding dilation") && len(c.inputs) > 0 {
		axes := 2
		if x := c.inputs[0]; x != nil && x.operand.Rank() > 2 {
			axes = x.operand.Rank() - 2
		}
		parsed = slices.Repeat(one, axes)
	}
	if parsed != nil {
		c.attrs[attr.Name] = notation.FormatAttr(parsed)
	}
}

// attrText returns a term as JSON. A name is text, such as an element type or a named dimension.
func (b *builder) attrText(attr ops.AttrDef, t *term) string {
	if text, isConstant := b.constant(t); isConstant {
		return text
	}
	switch {
	case t.is(name, "None"):
		return "null"
	case t.kind == list:
		var entries []string
		for _, entry := range t.operands {
			entries = append(entries, b.attrText(attr, entry))
		}
		return "[" + strings.Join(entries, ", ") + "]"
	case t.kind == attribute && t.text == "dtype":
		if like := b.settled(b.value(t.operands[0])).operand; like.Wired {
			return string(notation.Quote(like.DType.String()))
		}
	case t.kind == name || t.kind == quoted || t.kind == attribute && b.isLibrary(t.operands[0]):
		if dtype, known := dtypeNamed(t); known && attr.Kind == ops.DTypeKind {
			return string(notation.Quote(dtype.String()))
		}
		return string(notation.Quote(t.text))
	}
	fail(t, "%s must be %v, written out", attr.Name, attr.Kind)
	return ""
}
