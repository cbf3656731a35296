package debugger

import (
	"iter"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The search for where an element has gone is counted in the elements looked at: for one tick, and for the whole run.
const mostSearchedAtOnce, mostSearched, costOfAsking = 1 << 19, 1 << 23, 32

// tickValues is one result of the tick just made, beside what it was made of.
type tickValues struct {
	*tracker
	made   *making
	data   *tensor.Tensor
	inputs []*tensor.Tensor
	// output is the node's that this is, or -1 if the plan does not tell. Without a tracer, any element may be behind any.
	output int
	// rearranged says that data may not be laid out as the node's output is.
	rearranged bool
	tracer     *lineage.Tracer
}

// passage is an element that goes into a node, on its way to one of the results.
type passage struct {
	node                 *ops.Node
	output, port, offset int
}

func (t *tracker) see(m *making, result exec.Held) (s *tickValues, err error) {
	n, inputs := m.entry.Op, t.inputs()
	s = &tickValues{tracker: t, made: m}
	s.output = slices.IndexFunc(n.Outputs(), func(v ops.Value) bool { return t.result(v).Exists() && samePlace(t.result(v), result) })
	s.rearranged = s.output < 0 && t.options.Optimized
	if inputs == nil {
		inputs, s.output = t.machine.Operands(), -1
	}
	if s.data, err = result.Tensor(); err == nil {
		s.inputs, err = tensorsOf(inputs)
	}
	if err == nil && s.output >= 0 {
		s.tracer, _ = lineage.NewTracer(n, s.inputs) // it is nil for an op with no rule
	}
	return s, err
}

// operands returns the most telling element that each input gives to one element of the result.
func (s *tickValues) operands(at int, f flaw) (operands []api.Operand) {
	var behind [][]int
	if s.tracer != nil {
		behind = s.tracer.Behind(s.output, s.data.Shape(), at)
	}
	for port, input := range s.inputs {
		if input == nil || input.DType() == tensor.String {
			continue
		}
		offsets, oldest := lineage.All(input), -1
		if behind != nil {
			offsets = slices.Values(behind[port])
		}
		if source := s.made.sources[port]; source.link(f) != nil {
			oldest = source.known[f]
		}
		if o, found := mostTelling(input, offsets, f, oldest); found {
			o.Port = port
			if s.output >= 0 {
				o.From = s.checked.EntryOf(s.made.entry.Op.Inputs()[port].Node()).ID()
			}
			operands = append(operands, o)
		}
	}
	return operands
}

// mostTelling chooses among some elements of an input. oldest is the offset of one that is to win if it has the flaw, or -1.
func mostTelling(input *tensor.Tensor, offsets iter.Seq[int], f flaw, oldest int) (o api.Operand, found bool) {
	for offset := range offsets {
		x := input.Float(offset)
		if o.Among++; o.Among == 1 || offset == oldest && f.is(x) || f.tellsMore(x, o.Value) {
			o.Offset, o.Value = offset, x
		}
	}
	if o.Among > 0 {
		o.Index = input.Shape().Index(o.Offset)
	}
	return o, o.Among > 0
}

// fault returns the link for an element whose flaw the tick made of operands. from is the way of an infinity among those, or nil.
func (s *tickValues) fault(at int, operands []api.Operand, from *link) *link {
	for i, o := range operands {
		operands[i].Text = humanize.Number(o.Value)
	}
	made := s.newFault(s.made.entry, s.data, at, from)
	if made.fault.Operands, made.fault.Fused = operands, idsOf(s.last.fused); s.rearranged {
		made.fault.Index = nil
	}
	return made
}

// tellsMore reports whether x is more likely than other to be behind the flaw: it has it, or else it is larger.
func (f flaw) tellsMore(x, other float64) bool {
	return !f.is(other) && (f.is(x) || math.Abs(x) > math.Abs(other))
}

// heir returns an element of the result that the oldest flaw among the inputs has reached, or -1 if it finds none.
func (s *tickValues) heir(f flaw) int {
	sources, port := s.made.sources, -1
	for i, source := range sources {
		if source.link(f) != nil && (port < 0 || source.links[f].olderThan(sources[port].links[f])) {
			port = i
		}
	}
	if port < 0 || s.tracer == nil || s.inputs[port] == nil || sources[port].known[f] < 0 {
		return -1
	}
	from, spent := passage{s.made.entry.Op, s.output, port, sources[port].known[f]}, 0
	inherits := func(at int) bool {
		if at >= s.data.Len() || !f.is(s.data.Float(at)) {
			return false
		}
		behind := s.tracer.Behind(s.output, s.data.Shape(), at)[port]
		_, found := slices.BinarySearch(behind, from.offset)
		spent += costOfAsking + len(behind)
		return found
	}
	// In a loop it mostly goes where it went in the pass before. Otherwise most ops keep it about as far along.
	if at, tried := s.heirs[from]; tried && (at < 0 || inherits(at)) {
		return at
	}
	at := from.offset * s.data.Len() / max(s.inputs[port].Len(), 1)
	for next := 0; !inherits(at); next++ {
		if at = next; at == s.data.Len() || spent > min(mostSearchedAtOnce, mostSearched-s.searched) {
			at = -1
			break
		}
	}
	s.heirs[from], s.searched = at, s.searched+spent
	return at
}
