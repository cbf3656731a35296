package expression

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var operators = map[string]string{
	"+": "add", "-": "sub", "*": "mul", "%": "mod", "@": "matmul", "**": "pow",
	"<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "==": "eq", "!=": "neq", "if": "where",
}

func (b *builder) value(t *term) *value {
	if b.built[t] == nil {
		b.built[t] = b.build(t)
	}
	return b.built[t]
}

func (b *builder) build(t *term) *value {
	if v := b.named(t); v != nil {
		return v
	}
	if _, isConstant := b.constant(t); isConstant {
		return &value{node: &model.Node{Op: "constant"}, open: true, literal: t}
	}
	switch t.kind {
	case name:
		if t.text == "None" {
			fail(t, "None is not a value")
		}
		b.names[t.text] = &value{node: &model.Node{ID: b.free(t.text), Op: "variable"}, open: true}
		return b.names[t.text]
	case quoted:
		var ids []string
		for _, e := range b.scope.Entries {
			ids = append(ids, e.Node.ID)
		}
		fail(t, "there is no node %q%s", t.text, humanize.Suggest(t.text, ids))
	case symbol:
		return b.operator(t)
	case call:
		return b.call(t)
	case index:
		return b.index(t)
	case attribute:
		if !slices.Contains([]string{"T", "mT", "shape"}, t.text) {
			fail(t, "expected T, mT, shape or a call after the dot, not %q", t.text)
		}
		return b.function(t, t.operands)
	}
	fail(t, "a list of values fits only where an op takes any number, as in concat([a, b])")
	return nil
}

// dotted returns a name such as fc.weight as one text, or "" for any other term.
func dotted(t *term) string {
	switch t.kind {
	case name:
		return t.text
	case attribute:
		if start := dotted(t.operands[0]); start != "" {
			return start + "." + t.text
		}
	}
	return ""
}

// named returns the node that a term names, or nil. "ID:K" in quotes is its output K.
func (b *builder) named(t *term) *value {
	ref := model.Ref{Node: dotted(t)}
	if t.kind == quoted {
		ref.Node = t.text
	}
	if v := b.names[ref.Node]; v != nil || ref.Node == "" {
		return v
	}
	if bound, isBound := b.bound[ref.Node]; isBound && t.kind == name {
		ref = bound
	} else if cut := strings.LastIndexByte(ref.Node, ':'); cut > 0 && b.scope.Resolve(ref.Node) == nil {
		if output, err := strconv.Atoi(ref.Node[cut+1:]); err == nil {
			ref = model.Ref{Node: ref.Node[:cut], Output: output}
		}
	}
	e := b.scope.Resolve(ref.Node)
	if e == nil {
		return nil
	}
	if e.Op != nil && e.Output(ref.Output).Err() != nil {
		fail(t, "node %q has no output %d", ref.Node, ref.Output)
	}
	return &value{node: e.Node, output: ref.Output, operand: wirecheck.Operand(b.scope, ref)}
}

func (b *builder) operator(t *term) *value {
	if t.text == "==" || t.text == "!=" {
		b.quoteStrings(t)
	}
	var inputs []*value
	for _, operand := range t.operands {
		inputs = append(inputs, b.value(operand))
	}
	switch unary := len(inputs) == 1; {
	case unary && t.text == "+":
		return inputs[0]
	case unary && t.text == "-":
		return b.apply(t, "neg", nil, inputs...)
	case unary:
		b.refuseBits(t, inputs[0])
		return b.expand(t, "a == 0", inputs...)
	case logicOps[t.text] != "":
		return b.logic(t, inputs)
	case t.text == "/":
		return b.divide(t, inputs)
	case t.text == "//" && slices.ContainsFunc(inputs, func(v *value) bool { return v.operand.DType.IsInteger() }):
		return b.expand(t, "div(a - a % b, b)", inputs...)
	case t.text == "//":
		return b.expand(t, "floor(a / b)", inputs...)
	}
	return b.apply(t, operators[t.text], nil, inputs...)
}

// expand builds a formula in a, b and c, as if it stood where at does.
func (b *builder) expand(at *term, formula string, arguments ...*value) *value {
	names := b.names
	defer func() { b.names = names }()
	b.names = map[string]*value{}
	for i, argument := range arguments {
		b.names[string(rune('a'+i))] = argument
	}
	var relocate func(*term)
	relocate = func(t *term) {
		t.column = at.column
		for _, operand := range t.operands {
			relocate(operand)
		}
	}
	t := parse(formula)[0]
	relocate(t)
	return b.value(t)
}

var (
	words   = map[string]string{"True": "true", "False": "false", "true": "true", "false": "false"}
	numbers = map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "nan": math.NaN()}
	folds   = map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
		"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b },
		"//": func(a, b float64) float64 { return math.Floor(a / b) }, "**": math.Pow,
	}
)

// constant returns a term as JSON, if it is made of numbers alone. Arithmetic on those is done here.
func (b *builder) constant(t *term) (string, bool) {
	if t.kind == name || t.kind == attribute {
		x, isNumber := numbers[t.text]
		switch {
		case b.named(t) != nil || t.kind == attribute && !b.isLibrary(t.operands[0]):
			return "", false
		case isNumber:
			return formatNumber(x), true
		case t.kind == attribute && t.text == "e":
			return formatNumber(math.E), true
		}
		return words[t.text], words[t.text] != ""
	}
	if t.kind != number && t.kind != list && (t.kind != symbol || folds[t.text] == nil) {
		return "", false
	}
	parts := make([]string, len(t.operands))
	for i, operand := range slices.Backward(t.operands) { // from the right, where a long sum is shallow
		var ok bool
		if parts[i], ok = b.constant(operand); !ok {
			return "", false
		}
	}
	switch {
	case t.kind == list:
		return "[" + strings.Join(parts, ", ") + "]", true
	case t.kind == number:
		return numberText(t.text), true
	case len(parts) == 1:
		return numberText(strings.TrimPrefix(t.text+strings.Trim(parts[0], `"`), "--")), !strings.ContainsAny(parts[0][:1], "[tf")
	}
	x, errX := strconv.ParseFloat(strings.Trim(parts[0], `"`), 64)
	y, errY := strconv.ParseFloat(strings.Trim(parts[1], `"`), 64)
	return formatNumber(folds[t.text](x, y)), errX == nil && errY == nil
}

// numberText keeps every digit of a whole number.
func numberText(text string) string {
	text = strings.Replace(text, "+-", "-", 1)
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(whole, 10)
	}
	if whole, err := strconv.ParseUint(text, 10, 64); err == nil {
		return strconv.FormatUint(whole, 10)
	}
	x, _ := strconv.ParseFloat(strings.Replace(text, "-NaN", "NaN", 1), 64) // one that is too large is infinite
	return formatNumber(x)
}

func formatNumber(x float64) string { return string(notation.FormatAttr(ops.Float(x))) }

var libraries = []string{"np", "numpy", "jnp", "torch", "F", "nn", "tf", "math", "onnx", "scipy"}

// isLibrary reports whether a term such as torch.nn.functional only says where a name is from.
func (b *builder) isLibrary(t *term) bool {
	if t.kind == attribute {
		return b.named(t) == nil && b.isLibrary(t.operands[0])
	}
	return t.is(name, libraries...) && b.named(t) == nil
}

// vectorName matches what is usually a vector along the last axis, where any other new variable is shaped as its neighbour.
var vectorName = regexp.MustCompile(`^(b|bias|beta|gamma|scale)[\d_]*$`)

// settleInputs gives types to the open inputs of an op.
func (b *builder) settleInputs(q *wirecheck.Question, inputs []*value) {
	isVariable := func(v *value) bool { return v != nil && v.open && v.literal == nil }
	var preferred []ops.Operand
	if slices.ContainsFunc(inputs, isVariable) {
		for _, v := range inputs {
			if v != nil && v.operand.Rank() > 1 &&
				slices.ContainsFunc(inputs, func(v *value) bool { return isVariable(v) && vectorName.MatchString(v.node.ID) }) {
				preferred = append(preferred, wirecheck.Tensor(v.operand.DType, v.operand.Shape[v.operand.Rank()-1]))
			}
		}
		if q.Def.Name == "matmul" && len(inputs) == 2 && isVariable(inputs[0]) && isVariable(inputs[1]) && inputs[0] != inputs[1] {
			b.settled(inputs[0])
		}
		// A weight is square unless something says otherwise, whatever the batch happens to be.
		if q.Def.Name == "matmul" && len(inputs) == 2 && inputs[0] != nil && inputs[0].operand.Rank() > 0 {
			left := inputs[0].operand
			preferred = []ops.Operand{wirecheck.Tensor(left.DType, left.Shape[left.Rank()-1], left.Shape[left.Rank()-1])}
		}
		answer, refused := q.Complete(operands(inputs), preferred...)
		for i, v := range inputs {
			switch {
			case !isVariable(v):
			case refused == nil && i < len(answer.Inputs) && answer.Inputs[i].Wired:
				b.settle(v, answer.Inputs[i])
			default:
				b.settle(v, wirecheck.Tensor(dtypeFor(q, i, inputs), 1))
			}
		}
	}
	for i, v := range inputs {
		if v != nil && v.open {
			b.settle(v, wirecheck.Tensor(dtypeFor(q, i, inputs)))
		}
	}
}

// dtypeFor returns the element type that a port needs, given the others.
func dtypeFor(q *wirecheck.Question, i int, inputs []*value) tensor.DType {
	if dtype, matched := q.Matching(i, operands(inputs)); matched {
		return dtype
	}
	port, _ := q.Def.Port(i)
	if port.Accepts == ops.Integers {
		return tensor.Int64
	}
	return tensor.Float32
}
