package debugger

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// link is a node on a flaw's way.
type link struct {
	entry *model.Entry
	from  *link
	// start is the link at which this flaw was made. Only that has a fault, and the links that follow from it.
	start *link
	fault *api.Fault
	later map[*model.Entry]*link
}

// through returns the link for a node that passes the flaw on. Going round a loop again adds none.
func (l *link) through(e *model.Entry) *link {
	if l.start.later[e] == nil {
		l.start.later[e] = &link{entry: e, from: l, start: l.start}
	}
	return l.start.later[e]
}

func (l *link) olderThan(other *link) bool { return l.start.fault.Step < other.start.fault.Step }

func (l *link) cause() *api.Cause {
	cause, seen := &api.Cause{}, map[model.NodeID]bool{}
	for ; l != nil; l = l.from {
		if l.fault != nil {
			cause.Faults = append(cause.Faults, *l.fault)
		}
		cause.Path = append(cause.Path, l.entry.ID())
	}
	slices.Reverse(cause.Faults)
	slices.Reverse(cause.Path)
	cause.Path = slices.DeleteFunc(cause.Path, func(e model.NodeID) (again bool) {
		again, seen[e] = seen[e], true
		return again
	})
	return cause
}

// taint is how each flaw came to be in some memory.
type taint struct {
	made   *making
	memory exec.Identity
}

// tracker follows flaws through a run. Going by memory takes them through carries, branches and stacks.
type tracker struct {
	*Session
	byPlace, byMemory map[exec.Identity]taint
	// faulty has each node that has been seen to make a flaw, and makings counts those that can be gone back through.
	faulty  map[*model.Entry]bool
	makings int
	// heirs remembers where each element that was searched for went, or has -1. searched is what that has cost.
	heirs    map[passage]int
	searched int
}

func newTracker(s *Session) *tracker {
	return &tracker{
		Session: s, byPlace: map[exec.Identity]taint{}, byMemory: map[exec.Identity]taint{},
		faulty: map[*model.Entry]bool{}, heirs: map[passage]int{},
	}
}

func (t *tracker) taintOf(h exec.Held) taint {
	place, memory := h.Identity()
	if known := t.byPlace[place]; known.memory == memory {
		return known
	}
	return t.byMemory[memory]
}

func (t *tracker) look() error {
	results := t.machine.Results()
	taints := make([]taint, len(results))
	for i, h := range results {
		has, err := flawsIn(h)
		if _, taints[i].memory = h.Identity(); has != [2]bool{} && err == nil {
			taints[i].made, err = t.note(h, i, has)
		}
		if err != nil {
			return t.last.entry.Op.Errorf("%w", err)
		}
	}
	for i, h := range results {
		place, memory := h.Identity()
		if taints[i].made == nil {
			delete(t.byPlace, place)
			delete(t.byMemory, memory)
		} else {
			t.byPlace[place], t.byMemory[memory] = taints[i], taints[i]
		}
	}
	return nil
}

// note works out how one of the last tick's results came by the flaws that it has.
func (t *tracker) note(h exec.Held, result int, has [2]bool) (m *making, err error) {
	m = &making{entry: t.last.entry, ticks: t.ticks, result: result}
	switch _, memory := h.Identity(); {
	case t.last.supplies || t.replaced():
	case m.entry.Op.Is(ops.Forwards):
		m.handed = t.byMemory[memory].made
	default:
		m.sources, err = t.sourcesOf(m.entry)
	}
	for _, f := range []flaw{flawNaN, flawInf} {
		if has[f] && err == nil {
			err = t.follow(m, h, f)
		}
	}
	if t.makings++; t.makings > mostMakings {
		m.sources, m.handed = nil, nil
	}
	return m, err
}

// sourcesOf returns how each of the last tick's operands came by its flaws, or nil for one that has none.
func (t *tracker) sourcesOf(e *model.Entry) (sources []*making, err error) {
	inputs := t.inputs()
	byPort := inputs != nil
	if !byPort {
		inputs = t.machine.Operands()
	}
	sources = make([]*making, len(inputs))
	for port, input := range inputs {
		if !input.Exists() || err != nil {
			continue
		}
		if sources[port] = t.taintOf(input).made; sources[port] == nil && byPort && len(t.assignments) > 0 {
			sources[port], err = t.noteSet(t.checked.EntryOf(e.Op.Inputs()[port].Node()), input)
		}
	}
	return sources, err
}

// noteSet accounts for the flaws of a value that no tick has been seen to make: the user has set it.
func (t *tracker) noteSet(e *model.Entry, h exec.Held) (*making, error) {
	has, err := flawsIn(h)
	if has == [2]bool{} || e == nil {
		return nil, err
	}
	m := &making{entry: e}
	for _, f := range []flaw{flawNaN, flawInf} {
		if !has[f] {
			continue
		}
		if err := t.follow(m, h, f); err != nil {
			return nil, err
		}
		m.links[f].fault.Tick = 0
	}
	place, memory := h.Identity()
	t.byPlace[place], t.byMemory[memory] = taint{m, memory}, taint{m, memory}
	return m, nil
}

// follow finds the way of one element that has a flaw, supposing that each operand's flaws all came one way.
// That is an element which the oldest flaw has reached, so that in a loop the way leads to the first pass that went wrong.
func (t *tracker) follow(m *making, h exec.Held, f flaw) error {
	if known := m.handed.link(f); known != nil {
		m.links[f], m.known[f] = known.through(m.entry), m.handed.known[f]
		return nil
	}
	if m.sources == nil {
		result, err := h.Tensor()
		if err == nil {
			m.known[f] = firstElement(result, f.is)
			m.links[f] = t.newFault(m.entry, result, m.known[f], nil)
			m.links[f].fault.Supplied = true
		}
		return err
	}
	seen, err := t.see(m, h)
	if err != nil {
		return err
	}
	at := firstElement(seen.data, f.is)
	if heir := seen.heir(f); heir > at {
		if earliest(seen.operands(at, f), m.sources, f) == nil {
			t.faulty[m.entry] = true // beside the flaw that it passes on, it has made one
		}
		at = heir
	}
	m.known[f] = at
	operands := seen.operands(at, f)
	wayOf := func(o *api.Operand, kind flaw) *link {
		if o == nil {
			return nil
		}
		if m.sources[o.Port].known[kind] != o.Offset {
			m.known[f] = -1
		}
		return m.sources[o.Port].links[kind]
	}
	if brought := wayOf(earliest(operands, m.sources, f), f); brought != nil {
		m.links[f] = brought.through(m.entry)
		return nil
	}
	m.links[f] = seen.fault(at, operands, wayOf(earliest(operands, m.sources, flawInf), flawInf))
	return nil
}

// earliest returns the operand that brings the oldest flaw of a kind, or nil.
func earliest(operands []api.Operand, sources []*making, f flaw) (found *api.Operand) {
	var oldest *link
	for i, o := range operands {
		if l := sources[o.Port].link(f); f.is(o.Value) && l != nil && (oldest == nil || l.olderThan(oldest)) {
			found, oldest = &operands[i], l
		}
	}
	return found
}

func (t *tracker) newFault(e *model.Entry, result *tensor.Tensor, at int, from *link) *link {
	made := &link{entry: e, from: from, fault: new(t.faultAt(e, result, at))}
	t.faulty[e] = true
	made.start, made.later = made, map[*model.Entry]*link{}
	return made
}

// faultAt describes an element of the last tick's result.
func (s *Session) faultAt(e *model.Entry, result *tensor.Tensor, at int) api.Fault {
	f := api.Fault{
		Node: e.ID(), Op: e.Node.Op, Passes: s.machine.Passes(), Step: max(s.steps-1, 0),
		Index: result.Shape().Index(at), Result: result.Float(at), DType: result.DType(), Tick: s.ticks,
	}
	if forward := s.checked.Forward(e); forward != nil {
		f.Forward, f.ForwardPasses = forward.ID(), s.forwardPasses(e, forward)
	}
	return f
}

// forwardPasses turns the passes around a part of a gradient into those of its forward node.
// A loop's gradient goes through the passes from the last to the first.
func (s *Session) forwardPasses(e, forward *model.Entry) []int64 {
	passes := s.machine.Passes()
	for level := loopsAround(e); e.Scope.Owner != nil; e = e.Scope.Owner {
		if loop := e.Scope.Owner; loop.Node.Is(ops.Loop) {
			level--
			if count, reversed := s.passesUndone(loop); reversed && level < len(passes) {
				passes[level] = count - 1 - passes[level]
			}
		}
	}
	return passes[:min(len(passes), loopsAround(forward))]
}

// passesUndone recognises the loop that goes back through another: it runs for as many passes as that one's tape has.
func (s *Session) passesUndone(loop *model.Entry) (count int64, reversed bool) {
	test, forward := loop.Op.Bodies()[0].Condition().Node(), s.checked.Forward(loop)
	if forward == nil || test.Op() != "lt" || test.Inputs()[0].Node().Op() != "iteration" {
		return 0, false
	}
	limit := test.Inputs()[1]
	held, _ := s.machine.Kept(limit)
	tape := s.checked.EntryOf(limit.Node())
	if tape == nil || !tape.Node.Is(ops.Loop) || s.checked.Forward(tape) != forward || !held.Exists() {
		return 0, false
	}
	data, err := held.Tensor()
	if err != nil || data.Len() != 1 {
		return 0, false
	}
	return data.Int(0), true
}
