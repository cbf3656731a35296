// Package expression turns text such as "h = relu(x @ w + b)" into nodes.
//
// The syntax is Python's. A name means the node in sight that has it, or else a
// new variable, whose type is chosen to fit its first use. A number takes the
// element type of what it meets. Inside the package a fault is a panic with an
// *Error, which Add recovers.
package expression

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Error is a fault at a place in the text.
type Error struct {
	// Column counts characters from 1.
	Column  int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %s", e.Column, e.Message) }

func fail(at *term, format string, args ...any) {
	panic(&Error{at.column, fmt.Sprintf(format, args...)})
}

// Result is what an expression became.
type Result struct {
	Document *model.Document
	// Nodes has the ids of all that were added, and Variables those for names that meant nothing.
	Nodes, Variables []string
	// Value is the last statement's, and Type is its type, or empty if that is not known.
	Value model.Ref
	Type  string
	// Mismatch is the first place where the types do not go together, or nil. That node will have a problem.
	Mismatch *Error
}

// Add returns the checked document with the nodes for text in the body at place, in
// columns from a top left corner. Statements are parted by semicolons. The error is an *Error.
func Add(checked *model.Checked, place model.Place, text string, at model.Position) (Result, error) {
	result, nodes, err := Build(checked, place, text, at, Names{Free: checked.Document.FreeIDs()})
	if err == nil {
		result.Document = checked.Document.Edit(place, func(body *model.Body) { body.Nodes = append(body.Nodes, nodes...) })
	}
	return result, err
}

// Names says what an expression's names mean, and what its nodes are called.
type Names struct {
	// Bound gives some names a value in sight. A node with such an id can still be named in quotes.
	Bound map[string]model.Ref
	// Free is as Document.FreeIDs returns it.
	Free func(wanted string) string
}

// Build is Add that returns the nodes, and no document.
func Build(checked *model.Checked, place model.Place, text string, at model.Position, names Names) (
	result Result, nodes []*model.Node, err error,
) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
	}()
	statements := parse(text)
	b := &builder{
		checked: checked, scope: checked.At(place), free: names.Free, bound: names.Bound,
		names: map[string]*value{}, built: map[*term]*value{},
	}
	var last *value
	for _, statement := range statements {
		last = b.statement(statement)
	}
	if len(b.added) == 0 {
		fail(statements[0], "that is a node already: write what to do with it")
	}
	result = Result{Mismatch: b.mismatch}
	nodes = b.finish(at)
	for i, v := range b.added {
		if result.Nodes = append(result.Nodes, nodes[i].ID); v.node.Op == "variable" {
			result.Variables = append(result.Variables, nodes[i].ID)
		}
	}
	if result.Value = last.ref(); last.operand.Wired {
		result.Type = last.operand.String()
	}
	return result, nodes, nil
}

// value is an output of a node, old or new.
type value struct {
	node   *model.Node
	output int
	// operand is not Wired if the type is not known.
	operand ops.Operand
	// inputs are those of a new node, which gets its references once the ids are settled.
	inputs []*value
	// open marks a new variable or a literal that has no type yet. It becomes a node when it gets one.
	open    bool
	literal *term
	// isLogic marks the result of and, or and the like.
	isLogic bool
}

func (v *value) ref() model.Ref {
	if v == nil {
		return model.Ref{}
	}
	return model.Ref{Node: v.node.ID, Output: v.output}
}

type builder struct {
	checked *model.Checked
	scope   *model.Scope
	free    func(string) string
	bound   map[string]model.Ref
	names   map[string]*value
	// built keeps a term that is used twice, such as the middle of a < b < c, from being made twice.
	built    map[*term]*value
	added    []*value
	mismatch *Error
}

func (b *builder) statement(t *term) *value {
	if t.kind != keyword {
		return b.settled(b.value(t))
	}
	v := b.settled(b.value(t.operands[0]))
	if t.text == "" || b.names[t.text] != nil || b.scope.Resolve(t.text) != nil {
		fail(t, "there is a node %q already: give the result another name", t.text)
	}
	if v.node.ID != "" {
		v = b.apply(t, "identity", nil, v)
	}
	v.node.ID, b.names[t.text] = b.free(t.text), v
	return v
}

// settled gives a value that nothing has decided the type of a common one.
func (b *builder) settled(v *value) *value {
	if v.open {
		b.settle(v, wirecheck.Guesses(nil)[0])
	}
	return v
}

// settle makes an open value a node. A literal takes only the element type.
func (b *builder) settle(v *value, like ops.Operand) {
	v.open, v.operand, b.added = false, wirecheck.Tensor(like.DType, like.Shape...), append(b.added, v)
	v.node.Attrs = map[string]json.RawMessage{}
	if like.DType != tensor.Float32 {
		v.node.Attrs["dtype"] = notation.FormatAttr(ops.DType(like.DType))
	}
	if v.literal == nil {
		v.operand.Shape = slices.Clone(like.Shape)
		for axis, size := range like.Shape {
			if size == tensor.Unknown {
				v.operand.Shape[axis] = 1
			}
		}
		v.node.Attrs["shape"] = notation.FormatAttr(ops.Sizes(v.operand.Shape...))
		return
	}
	text, _ := b.constant(v.literal)
	data, err := notation.ParseTensor([]byte(text), like.DType)
	if err != nil {
		fail(v.literal, "%.40s cannot be %v, as what it meets is: %v", text, like.DType, err)
	}
	if exact, err := notation.ParseTensor([]byte(text), tensor.Float64); err == nil && like.DType.IsFloat() && like.DType.Bits() < 32 {
		for i := range exact.Len() {
			if exact.Float(i) != 0 && data.Float(i) == 0 {
				fail(v.literal, "%s would be 0 in %v: compute in float32, as in x.float()", exact.Text(i), like.DType)
			}
		}
	}
	v.node.Value, _ = model.TextLiteral([]byte(text)) // it has just been read
	v.operand = ops.OperandOf(data)
}

// apply adds a node. An input may be nil, to leave it unwired.
func (b *builder) apply(at *term, op string, attrs map[string]json.RawMessage, inputs ...*value) *value {
	v := &value{node: &model.Node{Op: op, Attrs: attrs}, inputs: inputs}
	q, err := wirecheck.About(v.node, b.checked.Sizes)
	if err != nil {
		fail(at, "%v", err)
	}
	b.settleInputs(q, inputs)
	b.added = append(b.added, v)
	if slices.ContainsFunc(inputs, func(input *value) bool { return input != nil && !input.operand.Wired }) {
		return v
	}
	if outputs, refused := q.Ask(operands(inputs)...); refused == nil {
		v.operand = outputs[0]
	} else if b.mismatch == nil {
		b.mismatch = &Error{at.column, op + ": " + refused.Error()}
	}
	return v
}

func operands(inputs []*value) []ops.Operand {
	known := make([]ops.Operand, len(inputs))
	for i, input := range inputs {
		if input != nil {
			known[i] = input.operand
		}
	}
	return known
}

// finish names the new nodes, and puts each one column left of the first that uses it.
func (b *builder) finish(corner model.Position) []*model.Node {
	const columnWidth, rowHeight = 220, 120
	fromRight, widest := map[*value]int{}, 0
	for _, v := range slices.Backward(b.added) {
		widest = max(widest, fromRight[v])
		for _, input := range v.inputs {
			fromRight[input] = max(fromRight[input], fromRight[v]+1)
		}
	}
	nodes, rows := make([]*model.Node, len(b.added)), map[int]int{}
	for i, v := range b.added {
		if nodes[i] = v.node; v.node.ID == "" {
			v.node.ID = b.free(v.node.Op)
		}
		for _, input := range v.inputs {
			v.node.Inputs = append(v.node.Inputs, input.ref())
		}
		column := widest - fromRight[v]
		v.node.Position = &model.Position{X: corner.X + float64(column*columnWidth), Y: corner.Y + float64(rows[column]*rowHeight)}
		rows[column]++
	}
	return nodes
}
