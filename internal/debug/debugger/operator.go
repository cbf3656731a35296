package debugger

import (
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

// opName is what the user's model calls a node's op.
func opName(e *model.Entry) string {
	if isImported(e) {
		return e.Node.Origin.Operator
	}
	return e.Node.Op
}

// isOperator reports whether a node is part of an imported operator whose type has one of the words in it.
func (s *Session) isOperator(n *ops.Node, words ...string) bool {
	e := s.checked.EntryOf(n)
	return isImported(e) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(opName(e), word) })
}

// before follows first inputs back from v, for as long as they come from inner nodes with one of those ops.
func (s *Session) before(v ops.Value, kinds ...string) ops.Value {
	for s.isInner(s.checked.EntryOf(v.Node())) && slices.Contains(kinds, v.Node().Op()) {
		v = v.Node().Inputs()[0]
	}
	return v
}

func (s *Session) isInner(e *model.Entry) bool { return s.reportedAt(e) != e }

// reportedAt returns the output of the operator that e is an inner node of, and otherwise e.
func (s *Session) reportedAt(e *model.Entry) *model.Entry {
	if s.operators == nil {
		s.operators = map[*model.Entry]*model.Entry{}
		for _, output := range s.checked.Entries {
			if isImported(output) && isNamed(output) {
				s.claim(output, output)
			}
		}
	}
	if output := s.operators[e]; output != nil {
		return output
	}
	return e
}

// claim gives an operator's output the inner nodes that lie behind e, and those in its bodies.
func (s *Session) claim(output, e *model.Entry) {
	if e.Op == nil {
		return
	}
	take := func(part *model.Entry) {
		if s.operators[part] == nil {
			s.operators[part] = output
			s.claim(output, part)
		}
	}
	for _, v := range e.Op.Operands() {
		if part := s.checked.EntryOf(v.Node()); isImported(part) && !isNamed(part) {
			take(part)
		}
	}
	for _, body := range e.Bodies {
		// The body of a Loop or an If is the user's own, apart from the nodes that run it.
		own := slices.ContainsFunc(body.Entries, isNamed)
		for _, part := range body.Entries {
			if part.Node.Origin == nil && (!own || part.Node.Is(ops.LoopState)) {
				take(part)
			}
		}
	}
}

func (s *Session) reportedID(id model.NodeID) model.NodeID {
	if e := s.checked.Entry(id); e != nil {
		return s.reportedAt(e).ID()
	}
	return id
}

// reportedIDs has each node once, in the order in which they first come.
func (s *Session) reportedIDs(ids []model.NodeID) (reported []model.NodeID) {
	seen := map[model.NodeID]bool{}
	for _, id := range ids {
		if id = s.reportedID(id); !seen[id] {
			seen[id], reported = true, append(reported, id)
		}
	}
	return reported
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
		f.Forward, f.ForwardPasses = forward.ID(), f.ForwardPasses[:min(len(f.ForwardPasses), loopsAround(forward))]
	}
	if f.Op = opName(output); output == e {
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
	// An operator's other outputs, such as a mean, may lie on the way. They share its group, which holds nothing else.
	inside := func(n *ops.Node) bool {
		part := s.checked.EntryOf(n)
		return part != nil && (part == e || s.isInner(part) ||
			isImported(part) && part.Node.Group == output.Node.Group && opName(part) == opName(output))
	}
	var inputs []ops.Value
	parts, seen := []*ops.Node{}, map[*ops.Node]bool{}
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
		if data == nil || from == nil || !data.DType().IsFloat() {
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

// traceAll adds the elements of a node's inputs that lie behind those listed for its outputs, and reports whether it could.
func (s *Session) traceAll(ctx context.Context, n *ops.Node, behind map[ops.Value]map[int]bool) bool {
	const mostTraced = 1 << 14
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
				for _, offset := range offsets {
					behind[input][offset] = true
				}
			}
		}
	}
	return true
}
