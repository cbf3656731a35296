package debugger

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// mostMakings bounds the memory, and mostHops the time, spent on following one element.
	// Beyond either, a value's oldest flaw stands for all.
	mostMakings = 1 << 18
	mostHops    = 1024
	// otherElements is how many of a value's flawed elements are asked whether they have another cause.
	otherElements = 8
)

// making is a tick whose result has a flaw: enough to come back to it and ask about any element.
type making struct {
	entry         *model.Entry
	ticks, result int
	// links has the way of one element with each flaw. It is exact if known has that element's offset, and a guess if known has -1.
	links [2]*link
	known [2]int
	// sources has the making of each operand, and handed that of the memory which the node only hands on. With neither, the way back ends.
	sources []*making
	handed  *making
}

func (m *making) link(f flaw) *link {
	if m == nil {
		return nil
	}
	return m.links[f]
}

// wayOf follows one flawed element back, repeating each tick for which the way that it has will not do. It moves the run.
func (t *tracker) wayOf(ctx context.Context, m *making, at int, f flaw) (found *link, err error) {
	var passed []*model.Entry
	for hops := 0; found == nil; {
		if m.handed.link(f) != nil && m.known[f] != at {
			passed, m = append(passed, m.entry), m.handed
			continue
		}
		if hops++; m.known[f] == at || m.sources == nil || hops > mostHops {
			found = m.links[f]
			break
		}
		made, operands, err := t.revisit(ctx, m, at, f)
		if err != nil {
			return nil, err
		}
		if made == nil {
			found = m.links[f]
			break
		}
		if brought := earliest(operands, m.sources, f); brought != nil {
			passed, m, at = append(passed, m.entry), m.sources[brought.Port], brought.Offset
			continue
		}
		if infinite := earliest(operands, m.sources, flawInf); infinite != nil {
			if made.from, err = t.wayOf(ctx, m.sources[infinite.Port], infinite.Offset, flawInf); err != nil {
				return nil, err
			}
		}
		found = made
	}
	for _, e := range slices.Backward(passed) {
		found = &link{entry: e, from: found, start: found.start}
	}
	return found, nil
}

// revisit repeats a making, and returns the operands behind one element, and the link for that element in case it was made there.
// It returns no link if the flaw was not there then, but was set later.
func (t *tracker) revisit(ctx context.Context, m *making, at int, f flaw) (made *link, operands []api.Operand, err error) {
	err = t.redo(ctx, m.ticks, func() error {
		if t.ticks != m.ticks {
			return nil
		}
		seen, err := t.see(m, t.machine.Results()[m.result])
		if err != nil || at >= seen.data.Len() || !f.is(seen.data.Float(at)) {
			return err
		}
		operands = seen.operands(at, f)
		made = seen.fault(at, operands, nil)
		return nil
	})
	return made, operands, err
}

// otherFaults returns where flawed elements from all over a value started, if not at the nodes that cause has.
func (t *tracker) otherFaults(ctx context.Context, m *making, value *tensor.Tensor, f flaw, cause *api.Cause) ([]api.Fault, error) {
	var others []api.Fault
	if len(t.faulty) <= len(cause.Faults) {
		return nil, nil
	}
	count, seen := 0, 0
	for at := range value.Len() {
		if f.is(value.Float(at)) {
			count++
		}
	}
	for at := range value.Len() {
		if !f.is(value.Float(at)) {
			continue
		}
		if seen++; seen > 1 && seen*otherElements/count == (seen-1)*otherElements/count {
			continue
		}
		way, err := t.wayOf(ctx, m, at, f)
		if err != nil {
			return nil, err
		}
		first := way.cause().Faults[0]
		if !slices.ContainsFunc(slices.Concat(cause.Faults, others), func(known api.Fault) bool { return known.Node == first.Node }) {
			others = append(others, first)
		}
	}
	return others, nil
}
