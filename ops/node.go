package ops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// Node is one checked use of an op. The slices that its methods return must not be changed.
type Node struct {
	graph      *Graph
	serial     int   // counts the nodes that the graph made before this one
	parent     *Body // nil at the top level
	name       string
	inputs     []Value
	attrs      Attrs // as given
	bodies     []*Body
	call       Call
	provenance provenance
	err        error // set on a node that stands for a failure
}

// Name returns the node's name, which is unique in its graph or body.
func (n *Node) Name() string { return n.name }

// Op returns the name of the node's op.
func (n *Node) Op() string {
	if n.call.Def == nil {
		return ""
	}
	return n.call.Def.Name
}

// Graph returns the graph that the node was added to.
func (n *Node) Graph() *Graph { return n.graph }

// Parent returns the body that holds the node, or nil at the top level.
func (n *Node) Parent() *Body { return n.parent }

// Inputs returns a Value for each port. An optional port left out has the zero Value.
func (n *Node) Inputs() []Value { return n.inputs }

// Attrs returns a copy of the attributes that the node was given.
func (n *Node) Attrs() Attrs {
	attrs := make(Attrs, len(n.attrs))
	for name, value := range n.attrs {
		attrs[name] = cloneAttr(value)
	}
	return attrs
}

// Stored returns a constant's or variable's value, or nil. A scalar fills the node's shape.
func (n *Node) Stored() *tensor.Tensor { return n.call.stored }

// Bodies returns a loop's body or a case's branches.
func (n *Node) Bodies() []*Body { return n.bodies }

// Call returns the node's input and output types and its attributes with their defaults.
func (n *Node) Call() *Call { return &n.call }

// Err returns why the node could not be made, or nil.
func (n *Node) Err() error { return n.err }

// Output returns output i.
func (n *Node) Output(i int) Value {
	if n.err == nil && (i < 0 || i >= len(n.call.Outputs)) {
		return Failed(n.Errorf("has no output %d", i))
	}
	return Value{n, i}
}

// Outputs returns all the outputs.
func (n *Node) Outputs() []Value { return n.firstOutputs(len(n.call.Outputs)) }

// firstOutputs returns count values even from a failed node, so that callers can index them.
func (n *Node) firstOutputs(count int) []Value {
	outputs := make([]Value, count)
	for i := range outputs {
		outputs[i] = n.Output(i)
	}
	return outputs
}

// Operands returns what the node depends on: its wired inputs, then the values that its bodies capture.
func (n *Node) Operands() []Value {
	if len(n.bodies) == 0 && !slices.Contains(n.inputs, Value{}) {
		return n.inputs
	}
	operands := slices.DeleteFunc(slices.Clone(n.inputs), func(v Value) bool { return !v.Wired() })
	for _, body := range n.bodies {
		operands = append(operands, body.captures...)
	}
	return operands
}

// Path returns the names of the enclosing loops and cases, outermost first, and then the node's own.
func (n *Node) Path() []string {
	path := []string{n.name}
	for body := n.parent; body != nil && body.owner != nil; body = body.owner.parent {
		path = append(path, body.owner.name)
	}
	slices.Reverse(path)
	return path
}

// String describes the node for a message: its path, its op, and where it came from.
func (n *Node) String() string {
	about := n.Op()
	if forward := n.Forward(); forward != nil {
		about += fmt.Sprintf(", in the gradient of %q", strings.Join(forward.Path(), " › "))
	}
	if position := n.Position(); position != "" {
		about += ", made at " + position
	}
	return fmt.Sprintf("node %q (%s)", strings.Join(n.Path(), " › "), strings.TrimPrefix(about, ", "))
}

// Spec returns what Graph.Add needs to make a node like this one, with no name.
// Its Bodies belong to n, so a loop or case needs new ones.
func (n *Node) Spec() Spec {
	return Spec{Op: n.Op(), Inputs: slices.Clone(n.inputs), Attrs: n.Attrs(), Value: n.Stored(), Bodies: slices.Clone(n.bodies)}
}

// Recheck verifies and judges the node again for other inputs and sizes. Plans are specialised with it.
func (n *Node) Recheck(inputs []Operand, context Context) (*Call, error) {
	call := &Call{Def: n.call.Def, Inputs: inputs, stored: n.call.stored, context: context}
	if err := call.check(n.attrs); err != nil {
		return nil, n.located(err)
	}
	return call, nil
}

// Errorf returns an *Error at the node.
func (n *Node) Errorf(format string, args ...any) error {
	return n.located(fmt.Errorf(format, args...))
}

func (n *Node) located(err error) error {
	if blamed, ok := errors.AsType[*Error](err); ok && blamed.Node == nil {
		return &Error{n, blamed.Port, blamed.Err}
	}
	return &Error{n, -1, err}
}

// Error is a fault at a node, found in building, deriving, planning or running.
type Error struct {
	// Node is nil only in what Call.Blame returns.
	Node *Node
	// Port is the input at fault, or -1.
	Port int
	Err  error
}

// Error names the node, where it was made, and the cause.
func (e *Error) Error() string {
	if e.Node == nil {
		return e.Err.Error()
	}
	return e.Node.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Value is one output of a node. It is comparable, and its zero is an input left unwired.
type Value struct {
	node  *Node
	index int
}

// Failed returns a value whose Err is err, as is that of everything built from it.
// It lets a builder outside this package fail as these do.
func Failed(err error) Value { return Value{node: &Node{err: err}} }

// Node returns the node that computes the value.
func (v Value) Node() *Node { return v.node }

// Index says which of its node's outputs the value is.
func (v Value) Index() int { return v.index }

// Wired reports whether v is not the zero Value.
func (v Value) Wired() bool { return v.node != nil }

// Err returns the first error met in building the value, or nil.
func (v Value) Err() error {
	if v.node == nil {
		return errors.New("the value was never built")
	}
	return v.node.err
}

// Type returns the value's type, or the zero Type if Err is not nil.
func (v Value) Type() Type { return v.operand().Type }

func (v Value) operand() Operand {
	if v.node == nil || v.node.err != nil {
		return Operand{}
	}
	return v.node.call.Outputs[v.index]
}

// Named renames the value's node, for messages and saved files, and returns v.
func (v Value) Named(name string) Value {
	if v.Err() != nil || v.node.name == name {
		return v
	}
	if err := v.node.graph.claim(v.node, name); err != nil {
		return Failed(v.node.located(err))
	}
	return v
}
