package ops

import (
	"errors"
	"fmt"
	"slices"
)

// Body is the inside of a loop, or one branch of a case. Graph.While and
// Graph.Case make bodies; OpenLoop and OpenBranch are for code that reads or
// rewrites graphs.
type Body struct {
	graph     *Graph
	outer     *Body
	owner     *Node
	isLoop    bool
	carries   []Type
	nodes     []*Node
	names     map[string]bool
	condition Value
	outputs   []Value
	captures  []Value
	// unasked has, by name, the nodes that were put here for a body further in. Each gives up its name to a node that wants it.
	unasked map[string]*Node
	// drawing lists the random nodes, at any depth, whose streams are named by their paths.
	drawing []*Node
	closed  bool
	err     error
}

// OpenLoop starts the body of a loop with carries of the given types. New nodes go into it until it is closed.
func (g *Graph) OpenLoop(carries []Type) *Body {
	body := g.OpenBranch()
	body.isLoop, body.carries = true, slices.Clone(carries)
	return body
}

// OpenBranch starts a branch of a case. New nodes go into it until it is closed.
func (g *Graph) OpenBranch() *Body {
	g.open = &Body{graph: g, outer: g.open, names: map[string]bool{}}
	return g.open
}

// Close ends the innermost open body. It holds what the condition (zero for
// a branch), the outputs and the values in keep depend on.
func (b *Body) Close(condition Value, outputs []Value, keep ...Value) {
	if b.graph.open != b {
		b.err = errors.New("a body was closed twice, or before a body inside it")
		return
	}
	b.condition, b.outputs = condition, slices.Clone(outputs)
	// The condition's nodes come first: they are all that runs before the test point.
	roots := slices.Concat([]Value{condition}, outputs, keep)
	for _, root := range roots {
		if root.Wired() && b.err == nil {
			if b.err = root.Err(); b.err == nil {
				b.err = b.graph.verifyVisible(root)
			}
		}
	}
	b.closed, b.graph.open = true, b.outer
	b.nodes = SortWithin(roots, func(n *Node) bool { return n.parent == b })

	seen := map[Value]bool{}
	capture := func(values []Value) {
		for _, v := range values {
			if v.Wired() && v.node.parent != b && !seen[v] {
				seen[v] = true
				b.captures = append(b.captures, v)
			}
		}
	}
	for _, n := range b.nodes {
		capture(n.Operands())
	}
	capture(roots)
}

// Owner returns the while or case node that the body belongs to, or nil before that is added.
func (b *Body) Owner() *Node { return b.owner }

// Outer returns the enclosing body, or nil.
func (b *Body) Outer() *Body { return b.outer }

// IsLoop reports whether the body is a loop's rather than a branch.
func (b *Body) IsLoop() bool { return b.isLoop }

// Nodes returns the body's own nodes, each after its operands.
func (b *Body) Nodes() []*Node { return b.nodes }

// Condition returns the value that a loop tests on each pass.
func (b *Body) Condition() Value { return b.condition }

// Outputs returns a loop's next carries or a branch's results.
func (b *Body) Outputs() []Value { return b.outputs }

// Captures returns the values from enclosing graphs that the body uses.
func (b *Body) Captures() []Value { return b.captures }

// Iteration returns the pass number of a loop whose body is still open.
func (b *Body) Iteration() Value { return b.add("iteration", nil) }

// add puts a node with no inputs into b, even while a body inside b is open.
func (b *Body) add(op string, attrs Attrs) Value {
	if b.closed {
		return Failed(errors.New("the body is closed"))
	}
	innermost := b.graph.open
	defer func() { b.graph.open = innermost }()
	b.graph.open = b
	n := b.graph.Add(Spec{Op: op, Attrs: attrs, FromDocument: true})
	if b.unasked == nil {
		b.unasked = map[string]*Node{}
	}
	if n.err == nil {
		b.unasked[n.name] = n
	}
	return n.Output(0)
}

// vacate frees a name that is held by a node which nobody named.
func (b *Body) vacate(name string) {
	if n := b.unasked[name]; n != nil && n.name == name {
		delete(b.unasked, name)
		_ = b.graph.claim(n, b.graph.freshName(n.Op())) // a fresh name is never taken
		b.unasked[n.name] = n
	}
}

// loop returns b or the nearest enclosing body that is a loop's, or nil.
func (b *Body) loop() *Body {
	for b != nil && !b.isLoop {
		b = b.outer
	}
	return b
}

// verifyBodies checks that a node has the bodies that its op needs, and returns their types.
// A loop's condition comes after its outputs.
func (g *Graph) verifyBodies(def *Def, spec Spec) ([][]Type, error) {
	switch {
	case def.Is(Loop) && len(spec.Bodies) != 1:
		return nil, errors.New("has no body")
	case len(spec.Bodies) > 0 && !def.Is(Loop|Branch):
		return nil, errors.New("only while and case have bodies")
	}
	var types [][]Type
	for branch, body := range spec.Bodies {
		if !body.closed || body.owner != nil || body.graph != g || body.outer != g.open || body.isLoop != def.Is(Loop) {
			return nil, errors.New("the body was not made for this node")
		}
		if i := slices.Index(body.outputs, Value{}); i >= 0 {
			if !body.isLoop {
				return nil, fmt.Errorf("output %d of branch %d is not wired", i, branch)
			}
			return nil, fmt.Errorf("output %d of its body is not wired", i)
		}
		ends := body.outputs
		if body.isLoop {
			if !body.condition.Wired() {
				return nil, errors.New("its body has no condition")
			}
			if wired := !slices.Contains(spec.Inputs, Value{}); wired && !slices.EqualFunc(body.carries, typesOf(spec.Inputs), Type.Fits) {
				return nil, errors.New("the body was opened for carries of other types")
			}
			ends = append(slices.Clip(ends), body.condition)
		}
		types = append(types, typesOf(ends))
	}
	return types, nil
}

func typesOf(values []Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	return types
}
