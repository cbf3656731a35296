package debugger

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// An imported operator may be several nodes. Only those that are its outputs have names in the
// user's model. The others are its inner nodes, and what happens at one is reported at the operator.

func isImported(e *model.Entry) bool {
	return e != nil && e.Node.Origin != nil && e.Node.Origin.Operator != ""
}

func isNamed(e *model.Entry) bool {
	return e != nil && e.Node.Origin != nil && len(e.Node.Origin.Elements) > 0
}

// OpName is what the user's model calls a node's op.
func OpName(e *model.Entry) string {
	if isImported(e) {
		return e.Node.Origin.Operator
	}
	return e.Node.Op
}

// isOperator reports whether a node is part of an imported operator whose type has one of the words in it.
func (s *Session) isOperator(n *ops.Node, words ...string) bool {
	e := s.checked.EntryOf(n)
	return isImported(e) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(OpName(e), word) })
}

// before follows first inputs back from v, for as long as they come from inner nodes with one of those ops.
func (s *Session) before(v ops.Value, kinds ...string) ops.Value {
	for s.isInner(s.checked.EntryOf(v.Node())) && slices.Contains(kinds, v.Node().Op()) {
		v = v.Node().Inputs()[0]
	}
	return v
}

// operators knows which nodes of a graph make up its imported operators.
type operators struct {
	checked *model.Checked
	// outputs has the operator's output for each inner node, and compound each output that has one. They are made when first needed.
	outputs  map[*model.Entry]*model.Entry
	compound map[*model.Entry]bool
}

func (o *operators) isInner(e *model.Entry) bool { return o.reportedAt(e) != e }

// isCompound reports whether a node is an output of an operator that is several nodes.
func (o *operators) isCompound(e *model.Entry) bool { return !o.isInner(e) && o.compound[e] }

// reportedAt returns the output of the operator that e is an inner node of, and otherwise e.
func (o *operators) reportedAt(e *model.Entry) *model.Entry {
	if o.outputs == nil {
		o.outputs, o.compound = map[*model.Entry]*model.Entry{}, map[*model.Entry]bool{}
		for _, output := range o.checked.Entries {
			if isImported(output) && isNamed(output) {
				o.claim(output, output)
			}
		}
	}
	return cmp.Or(o.outputs[e], e)
}

// isUsersOwn reports whether a body is one of the user's model, as that of a Loop or an If is, apart from the nodes that run it.
func isUsersOwn(body *model.Scope) bool { return slices.ContainsFunc(body.Entries, isNamed) }

// claim gives an operator's output the inner nodes that lie behind e, and those in its bodies.
func (o *operators) claim(output, e *model.Entry) {
	if e.Op == nil {
		return
	}
	take := func(part *model.Entry) {
		if o.compound[output] = true; o.outputs[part] == nil {
			o.outputs[part] = output
			o.claim(output, part)
		}
	}
	for _, v := range e.Op.Operands() {
		part := o.checked.EntryOf(v.Node())
		if isImported(part) && !isNamed(part) ||
			part != nil && e.Node.Origin == nil && part.Node.Origin == nil && part.Scope == e.Scope && part.Node.Is(ops.Source) {
			take(part)
		}
	}
	for k, body := range e.Bodies {
		own := isUsersOwn(body)
		// What runs a body of the user's is its state, its test, and what is made of those. Any other node was added by hand.
		runs := func(v ops.Value) bool {
			part := o.checked.EntryOf(v.Node())
			return part != nil && part.Scope == body && part.Node.Origin == nil && o.outputs[part] != nil
		}
		for _, part := range body.Entries {
			if part.Node.Origin == nil && part.Op != nil && (!own || part.Node.Is(ops.LoopState|ops.Identity) ||
				part.Op == e.Op.Bodies()[k].Condition().Node() || slices.ContainsFunc(part.Op.Operands(), runs)) {
				take(part)
			}
		}
	}
}

// title names a node in a body by the operators around it, as "loop › sum". It is empty where the node's id says the same.
func (o *operators) title(e *model.Entry) (title string) {
	for inner := e; inner != nil && inner.Scope.Owner != nil; inner = inner.Scope.Owner {
		if owner := inner.Scope.Owner; o.isInner(owner) {
			title = strings.Replace(cmp.Or(title, e.ID().String()), owner.Node.ID, o.reportedAt(owner).Node.ID, 1)
		}
	}
	return title
}

// partsBehind returns e and the nodes of its operator that lie behind it, each after its operands, and what they read of the rest.
func (o *operators) partsBehind(e *model.Entry) (parts []*ops.Node, inputs []ops.Value) {
	output := o.reportedAt(e)
	// An operator's other outputs, such as a mean, may lie on the way. They share its group, which holds nothing else.
	inside := func(n *ops.Node) bool {
		part := o.checked.EntryOf(n)
		return part != nil && (part == e || o.isInner(part) ||
			isImported(part) && part.Node.Group == output.Node.Group && OpName(part) == OpName(output) && o.isCompound(part))
	}
	seen := map[*ops.Node]bool{}
	var visit func(v ops.Value)
	visit = func(v ops.Value) {
		switch n := v.Node(); {
		case !v.Wired() || seen[n]:
		case inside(n):
			seen[n] = true
			for _, operand := range n.Operands() {
				visit(operand)
			}
			if n.Is(ops.LoopState) {
				visit(n.Parent().Owner().Output(0))
			}
			parts = append(parts, n)
		case !slices.Contains(inputs, v):
			inputs = append(inputs, v)
		}
	}
	visit(e.Output(0))
	return parts, inputs
}

// describe puts a stop in the terms of the user's model. An inner node goes by its own name unless the run has stopped for its flaw.
func (o *operators) describe(stop *api.Stop, e *model.Entry) {
	stop.Op = e.Node.Op
	if stop.NonFinite() != "" && o.isInner(e) {
		e, stop.Inside = o.reportedAt(e), true
		stop.Title = e.ID().String()
	}
	if stop.Title = cmp.Or(o.title(e), stop.Title); isNamed(e) {
		stop.Op = OpName(e)
	}
	if !o.isCompound(e) {
		for _, ref := range e.Node.Inputs {
			stop.Inputs = append(stop.Inputs, ref.Node)
		}
	} else {
		_, inputs := o.partsBehind(e)
		for _, v := range inputs {
			if from := o.checked.EntryOf(v.Node()); from != nil {
				stop.Inputs = append(stop.Inputs, from.Node.ID)
			}
		}
	}
	for i, frame := range stop.Stack {
		if owner := o.checked.Entry(frame.Owner); o.isInner(owner) {
			stop.Stack[i].Title = cmp.Or(o.title(o.reportedAt(owner)), o.reportedID(frame.Owner).String())
		}
	}
}

func (o *operators) reportedID(id model.NodeID) model.NodeID {
	if e := o.checked.Entry(id); e != nil {
		return o.reportedAt(e).ID()
	}
	return id
}

// reportedIDs has each node once, in the order in which they first come.
func (o *operators) reportedIDs(ids []model.NodeID) (reported []model.NodeID) {
	seen := map[model.NodeID]bool{}
	for _, id := range ids {
		if id = o.reportedID(id); !seen[id] {
			seen[id], reported = true, append(reported, id)
		}
	}
	return reported
}

// reportPath leaves the inner nodes out of a cause's path, since it goes on through the output that they lead to.
func (o *operators) reportPath(cause *api.Cause) {
	var path []model.NodeID
	for i, id := range cause.Path {
		if i == 0 || i == len(cause.Path)-1 || o.reportedID(id) == id {
			path = append(path, id)
		}
	}
	cause.Path, cause.Asked, cause.Titles = o.reportedIDs(path), o.reportedID(cause.Asked), map[model.NodeID]string{}
	for _, id := range cause.Path {
		if title := o.title(o.checked.Entry(id)); title != "" {
			cause.Titles[id] = title
		}
	}
}

// atOperator moves a fault from an inner node to its operator. The run is just after the fault's tick, and may go on as far as end.
func (s *Session) atOperator(ctx context.Context, f *api.Fault, end int) error {
	e := s.checked.Entry(f.Node)
	output := s.reportedAt(e)
	if f.Tick > 0 && (output != e || slices.ContainsFunc(f.Operands, func(o api.Operand) bool { return s.reportedID(o.From) != o.From })) {
		f.Operands = s.realOperands(ctx, *f, e, output)
	}
	f.Fused = slices.DeleteFunc(s.reportedIDs(f.Fused), func(id model.NodeID) bool { return id == output.ID() })
	if forward := s.checked.Entry(f.Forward); forward != nil {
		forward = s.reportedAt(forward)
		f.ForwardTitle = s.title(forward)
		f.Forward, f.ForwardPasses = forward.ID(), f.ForwardPasses[:min(len(f.ForwardPasses), loopsAround(forward))]
	}
	if f.Op, f.Title = OpName(output), s.title(output); output == e {
		return nil
	}
	index := f.Index
	f.Node, f.Passes, f.Index, f.Inside = output.ID(), f.Passes[:min(len(f.Passes), loopsAround(output))], nil, true
	if f.Tick == 0 {
		return nil
	}
	f.Supplied = false
	var result *tensor.Tensor
	for result == nil && s.ticks < end && !s.ended() {
		err := s.tick(ctx, func() (err error) {
			if held := s.result(output.Output(0)); held.Exists() {
				result, err = held.Tensor()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if result == nil {
		return nil
	}
	same := func(x float64) bool { return x == f.Result || flawNaN.is(x) && flawNaN.is(f.Result) }
	at, err := api.Offset(result.Shape(), index)
	if err != nil || !same(result.Float(at)) {
		at = firstElement(result, same)
	}
	if f.Step, f.Tick = max(s.steps-1, 0), s.ticks; at >= 0 {
		f.Index, f.Inside = result.Shape().Index(at), f.Exact != 0
	}
	return nil
}

// realOperands traces a fault's element back to the inputs of its operator. It leaves out those that it cannot read.
func (s *Session) realOperands(ctx context.Context, f api.Fault, e, output *model.Entry) (operands []api.Operand) {
	behind, values := map[ops.Value]map[int]bool{}, map[ops.Value]*tensor.Tensor{}
	parts, inputs := s.partsBehind(e)
	for _, v := range append(inputs, e.Output(0)) {
		if v.Type().Stack == 0 {
			values[v], _ = s.value(ctx, v)
		}
	}
	// Where the way is lost, as in a loop, every element may lie behind the fault.
	traced := values[e.Output(0)] != nil && e.Scope == output.Scope
	if traced {
		at, err := api.Offset(values[e.Output(0)].Shape(), f.Index)
		behind[e.Output(0)], traced = map[int]bool{at: true}, err == nil
	}
	for _, n := range slices.Backward(parts) {
		traced = traced && s.traceAll(ctx, n, behind)
	}
	for port, v := range inputs {
		data, from := values[v], s.checked.EntryOf(v.Node())
		if data == nil || from == nil || !data.DType().IsFloat() && (!f.Wrapped || !data.DType().IsInteger()) {
			continue
		}
		offsets := lineage.All(data)
		if traced {
			offsets = slices.Values(slices.Sorted(maps.Keys(behind[v])))
		}
		if o, found := mostTelling(data, offsets, flawInf, -1); found {
			o.Port, o.From, o.Text = port, from.ID(), humanize.Number(o.Value)
			operands = append(operands, o)
		}
	}
	return operands
}

// mostTraced is how many elements of one value are traced at once.
const mostTraced = 1 << 14

// traceAll adds the elements of a node's inputs that lie behind those listed for its outputs, and reports whether it could.
func (s *Session) traceAll(ctx context.Context, n *ops.Node, behind map[ops.Value]map[int]bool) bool {
	left := 256 * mostTraced
	for _, v := range n.Outputs() {
		if len(behind[v]) == 0 || len(n.Inputs()) == 0 {
			continue
		}
		result, err := s.value(ctx, v)
		inputs, unread := s.inputsOf(ctx, n)
		if err != nil || unread != nil || len(behind[v]) > mostTraced {
			return false
		}
		tracer, err := lineage.NewTracer(n, inputs)
		if err != nil {
			return false
		}
		for at := range behind[v] {
			for port, offsets := range tracer.Behind(v.Index(), result.Shape(), at) {
				input := n.Inputs()[port]
				if behind[input] == nil {
					behind[input] = map[int]bool{}
				}
				if left -= len(offsets); left < 0 {
					return false
				}
				for _, offset := range offsets {
					behind[input][offset] = true
				}
			}
		}
	}
	return true
}
