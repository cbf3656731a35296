package ops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/tensor"
)

// Graph makes nodes. It does not list them: a graph is whatever its values depend on.
type Graph struct {
	sizes map[string]int
	open  *Body // where new nodes go; nil at the top level
	// forward and derivation go into the provenance of new nodes, and derived counts those that have a derivation.
	forward    *Node
	derivation *Derivation
	derived    memory.Meter
	made       int
	// names is true for the top level's nodes, and false for any other name that has been used, which made-up names avoid.
	names  map[string]bool
	counts map[string]int
	// family is the graph that this one is a Fork of, however remotely, or else itself.
	family *Graph
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	g := &Graph{sizes: map[string]int{}, names: map[string]bool{}, counts: map[string]int{}}
	g.family = g
	return g
}

// Fork returns an empty graph with g's sizes, whose nodes may use the top-level
// values of g and of its other forks, and may take their names. It leaves g as
// it is. Values from several forks can be run together, but not differentiated.
func (g *Graph) Fork() *Graph {
	fork := NewGraph()
	fork.sizes, fork.family = g.Sizes(), g.family
	return fork
}

// SetSize gives a named dimension its size for nodes added from now on. Fed data overrides it.
func (g *Graph) SetSize(name string, size int) { g.sizes[name] = size }

// Sizes returns a copy of the sizes that SetSize gave.
func (g *Graph) Sizes() map[string]int { return maps.Clone(g.sizes) }

// Spec describes a node to Graph.Add. Only Op is always needed.
type Spec struct {
	Op string
	// Name must be free in the node's graph or body. Left out, it is made up, as in "add_1".
	Name string
	// Inputs has the zero Value for an optional port that is left out.
	Inputs []Value
	Attrs  Attrs
	// Value is a constant's or variable's stored value. A scalar fills the shape.
	Value *tensor.Tensor
	// Fed is data that a variable is taken to hold while checking.
	Fed *tensor.Tensor
	// Bodies are a loop's body or a case's branches, closed and not yet used.
	Bodies []*Body
	// FromDocument leaves out the Go file and line, which would only name the
	// reader, and lets a variable stay in its body.
	FromDocument bool
}

// Op adds a node by its op's name, and returns its first output.
func (g *Graph) Op(op string, attrs Attrs, inputs ...Value) Value {
	return g.Add(Spec{Op: op, Attrs: attrs, Inputs: inputs}).Output(0)
}

// Op adds a node whose first input is v, as Graph.Op does.
func (v Value) Op(op string, attrs Attrs, others ...Value) Value {
	if err := v.Err(); err != nil {
		return Failed(err)
	}
	return v.node.graph.Op(op, attrs, append([]Value{v}, others...)...)
}

// Add checks a node and adds it to the innermost open body, or to the top level,
// where variables always go. If that fails, or an input had failed, the node's Err says why.
func (g *Graph) Add(spec Spec) *Node {
	if err := spec.earlierFailure(); err != nil {
		return &Node{err: err}
	}
	if loop := g.open.loop(); loop != g.open && loop != nil && Is(spec.Op, LoopState) {
		// A branch sees its loop's state as a captured value, like any other.
		state := loop.add(spec.Op, spec.Attrs)
		return g.Add(Spec{Op: "identity", Name: spec.Name, Inputs: []Value{state}, FromDocument: spec.FromDocument})
	}
	n := &Node{graph: g, serial: g.made, parent: g.open, name: spec.Name, attrs: spec.Attrs.clone(), bodies: slices.Clone(spec.Bodies)}
	g.made++
	if spec.Op == "variable" && !spec.FromDocument {
		n.parent = nil // one value for all passes, which a gradient can be taken for
	}
	if n.provenance.forward, n.provenance.derivation = g.forward, g.derivation; g.forward == nil && !spec.FromDocument {
		n.provenance.callers = callers()
	}
	if n.name == "" {
		n.name = g.freshName(spec.Op)
	}
	if err := g.check(n, spec); err != nil {
		n.err = n.located(err)
		return n
	}
	for _, body := range n.bodies {
		body.owner = n
	}
	n.qualifyStreams()
	return n
}

func (spec Spec) earlierFailure() error {
	for _, input := range spec.Inputs {
		if input.Wired() && input.node.err != nil {
			return input.node.err
		}
	}
	for _, body := range spec.Bodies {
		if body.err != nil {
			return body.err
		}
	}
	return nil
}

func (g *Graph) check(n *Node, spec Spec) (err error) {
	if n.call.Def, err = Lookup(spec.Op); err != nil {
		return err
	}
	if err := g.countDerived(); err != nil {
		return err
	}
	if n.call.Def.Random && n.attrs["stream"] == nil {
		g.giveStream(n, spec.FromDocument)
	}
	if spec.Value != nil && !n.Is(Source) {
		return errors.New("only a constant or a variable holds a value")
	}
	n.call.stored = spec.Value
	n.call.context = Context{Sizes: g.sizes, Fed: spec.Fed}
	if n.call.context.Bodies, err = g.verifyBodies(n.call.Def, spec); err != nil {
		return err
	}
	if n.Is(LoopState) {
		if g.open.loop() == nil {
			return errors.New("belongs inside the body of a while loop")
		}
		n.call.context.Carries = g.open.carries
	}
	n.call.Inputs = make([]Operand, len(spec.Inputs), max(len(spec.Inputs), len(n.call.Def.Inputs)))
	for i, input := range spec.Inputs {
		if input.Wired() {
			if err := g.verifyVisible(input); err != nil {
				return n.call.Blame(i, err)
			}
			n.call.Inputs[i] = input.operand()
		}
	}
	if err := n.call.check(n.attrs); err != nil {
		return err
	}
	n.inputs = make([]Value, len(n.call.Inputs))
	copy(n.inputs, spec.Inputs)
	return g.claim(n, n.name)
}

func (g *Graph) verifyVisible(v Value) error {
	switch {
	case v.node.graph != g && (v.node.graph.family != g.family || v.node.parent != nil):
		return fmt.Errorf("%v belongs to another graph", v.node)
	case v.node.parent != nil && v.node.parent.closed:
		return fmt.Errorf("%v cannot be used outside its loop or branch", v.node)
	}
	return nil
}

func (g *Graph) claim(n *Node, name string) error {
	scope := g.names
	if n.parent != nil {
		n.parent.vacate(name)
		scope = n.parent.names
	}
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case scope[name]:
		return fmt.Errorf("the name %q is taken", name)
	}
	if n.name != name {
		scope[n.name] = false
	}
	if n.parent != nil && !g.used(name) {
		g.names[name] = false
	}
	scope[name], n.name = true, name
	return nil
}

func (g *Graph) used(name string) bool {
	_, used := g.names[name]
	return used
}

func (g *Graph) freshName(op string) string {
	for {
		g.counts[op]++
		if name := op + "_" + strconv.Itoa(g.counts[op]); !g.used(name) {
			return name
		}
	}
}
