package exec

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// deepestExpansion stops an op that expands into itself.
const deepestExpansion = 32

// compiler lowers nodes to steps, judging each again for the sizes that are fed.
type compiler struct {
	*Plan
	options Options
	values  map[ops.Value]*slot
	// into receives the steps being lowered, and carries are those of the innermost loop.
	into       *[]*step
	carries    []*slot
	expansions int
	// lowered counts the steps, since expansions make many from a graph that fitted in memory.
	lowered memory.Meter
	// fills holds the nodes that stand in for scalars which fill a shape.
	fills    *ops.Graph
	weightOf map[*ops.Node]int
}

// machineActions are the ops that the machine does itself, on any device.
var machineActions = map[string]action{
	"variable": doLoad, "constant": doLoad, "carry": doAlias, "identity": doAlias, "stopGradient": doAlias,
	"iteration": doIteration, "predicate": doPredicate, "while": doLoop, "case": doCase,
	"emptyStack": doEmptyStack, "push": doPush, "pop": doPop, "addStacks": doAddStacks,
}

// Supports reports whether device can run op: by a kernel, by its expansion, on the host, or with no kernel at all.
func Supports(device Device, def *ops.Def) bool {
	_, byMachine := machineActions[def.Name]
	return byMachine || def.Is(ops.Reshape) || device.Supports(def.Name) || def.Expand != nil || runsOnHost(device, &ops.Call{Def: def})
}

func (c *compiler) lowerGraph() (*block, error) {
	if len(c.options.Keep) == 0 {
		return nil, errors.New("there is nothing to compute")
	}
	var roots []ops.Value
	for _, v := range c.options.Keep {
		if err := v.Err(); err != nil {
			return nil, err
		}
		for v.Node().Parent() != nil {
			owner := v.Node().Parent().Owner()
			if owner == nil {
				return nil, v.Node().Errorf("is in a body that belongs to no loop or case")
			}
			v = owner.Output(0)
		}
		roots = append(roots, v)
	}
	nodes := ops.Sort(roots...)
	if err := c.bindSizes(nodes); err != nil {
		return nil, err
	}
	c.values = make(map[ops.Value]*slot, len(nodes))
	top := &block{}
	if err := c.lowerInto(&top.steps, nodes); err != nil {
		return nil, err
	}
	for _, v := range c.options.Keep {
		if c.kept[v] = c.values[v]; c.kept[v] == nil {
			return nil, v.Node().Errorf("is not used by its loop or branch")
		}
		c.kept[v].kept = true
	}
	return top, nil
}

// bindSizes gives each named dimension its size from the feeds, else the graph, else a stored value.
func (c *compiler) bindSizes(nodes []*ops.Node) error {
	fed := map[string]int{}
	byName := func(a, b ops.Value) int { return cmp.Compare(a.Node().Name(), b.Node().Name()) }
	for v := range c.options.Feeds {
		if err := v.Err(); err != nil {
			return err
		}
	}
	for _, v := range slices.SortedFunc(maps.Keys(c.options.Feeds), byName) {
		n, data := v.Node(), c.options.Feeds[v]
		switch {
		case n.Op() != "variable":
			return n.Errorf("cannot be fed: only a variable can")
		case data == nil:
			return n.Errorf("was fed nil")
		case data.DType() != v.Type().DType:
			return n.Errorf("is %v, but was fed %v", v.Type().DType, data.DType())
		case n.Call().Has("shape"):
			if err := n.Call().Dims("shape").Bind(data.Shape(), fed); err != nil {
				return n.Errorf("%w", err)
			}
		}
		c.fed[v] = &expectation{variable: n, data: ops.OperandOf(data)}
	}
	c.sizes = map[string]int{}
	for _, n := range nodes {
		if stored := n.Stored(); stored != nil && len(stored.Shape()) > 0 {
			// A value that does not fit is reported when its node is judged.
			_ = n.Call().Dims("shape").Bind(stored.Shape(), c.sizes)
		}
	}
	maps.Copy(c.sizes, nodes[0].Graph().Sizes())
	maps.Copy(c.sizes, fed)
	return nil
}

func (c *compiler) lowerInto(steps *[]*step, nodes []*ops.Node) error {
	outer := c.into
	defer func() { c.into = outer }()
	c.into = steps
	for _, n := range nodes {
		if err := c.lower(n, n); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) lower(n, source *ops.Node) error {
	s := &step{action: machineActions[n.Op()], node: n, source: source, in: make([]*slot, len(n.Inputs()))}
	for i, input := range n.Inputs() {
		s.in[i] = c.values[input]
	}
	if err := c.judge(s); err != nil {
		return err
	}
	const bytesInPasses = 1200
	if err := c.lowered.Count(bytesInPasses); err != nil {
		return s.faultf("the plan %w", err)
	}
	def := s.call.Def
	switch {
	case s.action == doLoad && c.isFill(s):
		return c.lowerFill(s)
	case n.Op() == "carry":
		s.in = []*slot{c.carries[s.call.Int("index")]}
	case n.Op() == "zerosLike" && s.call.Inputs[0].Stack > 0:
		s.action = doEmptyStack
	case n.Op() == appendOp:
		s.appends = true
	case s.action != doKernel || def.Is(ops.Reshape) || hasKernel(c.device, s.call):
	case s.call.IsNarrow() && def.Name != "cast" && (!def.Is(ops.Moves) || def.Expand == nil):
		return c.lowerExpansion(s, n.Widen)
	case def.Expand != nil:
		return c.lowerExpansion(s, n.Expand)
	case runsOnHost(c.device, s.call):
		s.onHost = true
	case c.device.Supports(def.Name):
		return s.faultf("the device %q has no kernel for %s of these element types: cast its inputs", c.device.Name(), def.Name)
	default:
		return s.faultf("the device %q has no kernel for %s", c.device.Name(), def.Name)
	}

	for i, out := range s.call.Outputs {
		s.out = append(s.out, c.newSlot(out))
		c.values[n.Output(i)] = s.out[i]
		s.dynamic = s.dynamic || !s.out[i].static()
	}
	c.noteInputs(s)
	*c.into = append(*c.into, s)
	return nil
}

// judge sets the step's call, lowering its bodies to learn their types.
func (c *compiler) judge(s *step) (err error) {
	context := ops.Context{Sizes: c.sizes}
	operands := make([]ops.Operand, len(s.in))
	for i, in := range s.in {
		if in != nil {
			operands[i] = in.Operand
		}
	}
	switch s.node.Op() {
	case "variable":
		context.Fed = cmp.Or(c.options.Feeds[s.node.Output(0)], s.node.Stored())
	case "carry":
		context.Carries = typesOf(c.carries)
	}
	for _, body := range s.node.Bodies() {
		b, err := c.lowerBody(body, s.in)
		if err != nil {
			return err
		}
		s.blocks = append(s.blocks, b)
		context.Bodies = append(context.Bodies, typesOf(b.ends()))
	}
	if s.call, err = s.node.Recheck(operands, context); err != nil {
		return s.fault(err)
	}
	return nil
}

func typesOf(slots []*slot) []ops.Type {
	types := make([]ops.Type, len(slots))
	for i, s := range slots {
		types[i] = s.Type
	}
	return types
}

// noteInputs records what the step's types assume, and forgets inputs whose elements it does not need.
func (c *compiler) noteInputs(s *step) {
	def := s.call.Def
	known := s.out[0].Known != nil
	if s.action == doCase && s.call.Bool("lazy") {
		s.in[0].decide()
	}
	for i, in := range s.in {
		if in == nil {
			continue
		}
		port, _ := def.Port(i)
		s.dynamic = s.dynamic || !in.static() || def.SetsAttr(i) && in.Known == nil
		switch {
		case port.TypeOnly && (in.static() || s.action == doEmptyStack):
			s.in[i] = nil
		case def.SetsAttr(i):
			in.decide()
		case known:
			s.out[0].knownFrom = append(s.out[0].knownFrom, in)
		}
	}
	if v := s.node.Output(0); known && def.Name == "variable" {
		if c.fed[v] == nil {
			c.fed[v] = &expectation{variable: s.node, data: ops.OperandOf(s.node.Stored())}
		}
		s.out[0].assumed = c.fed[v]
	}
}

func (c *compiler) lowerBody(body *ops.Body, start []*slot) (*block, error) {
	b := &block{}
	nodes := body.Nodes()
	if body.IsLoop() {
		outer := c.carries
		defer func() { c.carries = outer }()
		for _, first := range start {
			b.carries = append(b.carries, c.newSlot(ops.Operand{Type: first.Type, Wired: true}))
		}
		c.carries = b.carries
		// The condition's nodes come first, and it is the last of them.
		test := slices.Index(nodes, body.Condition().Node()) + 1
		if err := c.lowerInto(&b.head, nodes[:test]); err != nil {
			return nil, err
		}
		nodes, b.condition = nodes[test:], c.values[body.Condition()]
	}
	if err := c.lowerInto(&b.steps, nodes); err != nil {
		return nil, err
	}
	for _, out := range body.Outputs() {
		b.results = append(b.results, c.values[out])
	}
	return b, nil
}

// isFill reports whether a load's data is one number that stands for a larger tensor.
func (c *compiler) isFill(s *step) bool {
	stored := s.node.Stored()
	return stored != nil && len(stored.Shape()) == 0 && s.call.Outputs[0].Rank() > 0 && c.options.Feeds[s.node.Output(0)] == nil
}

// lowerFill makes the tensor on the device, where its size is checked like any other.
func (c *compiler) lowerFill(s *step) error {
	shape := s.call.Outputs[0].Shape
	if !shape.Known() {
		return s.faultf("no data gives a size to the names in its shape %v", s.call.Dims("shape"))
	}
	var filled ops.Value
	c.fills.Deriving(s.node, func() {
		// A variable stays one, since with nothing fed it must not be folded.
		if s.node.Op() == "variable" {
			filled = c.fills.Variable("", s.node.Stored()).Broadcast(shape...)
		} else {
			filled = c.fills.Constant(s.node.Stored()).Broadcast(shape...)
		}
	})
	if err := c.lowerParts(s, []ops.Value{filled}); err != nil {
		return err
	}
	c.values[filled].Known = s.call.Outputs[0].Known
	return nil
}

func (c *compiler) lowerExpansion(s *step, expand func() (inputs, outputs []ops.Value)) error {
	if c.expansions++; c.expansions > deepestExpansion {
		return s.faultf("its expansion never ends")
	}
	defer func() { c.expansions-- }()
	inputs, outputs := expand()
	for i, standIn := range inputs {
		if standIn.Wired() {
			c.values[standIn] = s.in[i]
		}
	}
	if len(outputs) != len(s.call.Outputs) {
		return s.faultf("its expansion gives %d values, not %d", len(outputs), len(s.call.Outputs))
	}
	return c.lowerParts(s, outputs)
}

// lowerParts lowers outputs, from a graph of their own, in place of the step.
func (c *compiler) lowerParts(s *step, outputs []ops.Value) error {
	for i, out := range outputs {
		if err := out.Err(); err != nil {
			return s.fault(err)
		}
		if c.values[out] != nil {
			outputs[i] = out.Identity() // an input passed through still makes a step
		}
	}
	for _, part := range ops.SortWithin(outputs, func(n *ops.Node) bool { return c.values[n.Output(0)] == nil }) {
		if err := c.lower(part, s.source); err != nil {
			return err
		}
	}
	for i, out := range outputs {
		made := c.values[out]
		if want := s.call.Outputs[i].Type; !made.Fits(want) {
			return s.faultf("its expansion gives %v, not %v", made.Type, want)
		}
		c.values[s.node.Output(i)] = made
	}
	return nil
}

// byteSize is the memory that a tensor of that type and shape takes.
func byteSize(dtype tensor.DType, shape tensor.Shape) int { return shape.Size() * dtype.Size() }
