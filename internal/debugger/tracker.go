package debugger

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/lineage"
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
	fault *Fault
	later map[*model.Entry]*link
}

// through returns the link for a node that passes the flaw on. Going round a loop again adds none.
func (l *link) through(e *model.Entry) *link {
	if l.start.later[e] == nil {
		l.start.later[e] = &link{entry: e, from: l, start: l.start}
	}
	return l.start.later[e]
}

func (l *link) cause() *Cause {
	cause, seen := &Cause{}, map[*model.Entry]bool{}
	for ; l != nil; l = l.from {
		if l.fault != nil {
			cause.Faults = append(cause.Faults, *l.fault)
		}
		cause.Path = append(cause.Path, l.entry)
	}
	slices.Reverse(cause.Faults)
	slices.Reverse(cause.Path)
	cause.Path = slices.DeleteFunc(cause.Path, func(e *model.Entry) (again bool) {
		again, seen[e] = seen[e], true
		return again
	})
	return cause
}

// stain is how each flaw came to be in some memory.
type stain struct {
	made   *making
	memory exec.Identity
}

// tracker follows flaws through a run. Going by memory takes them through carries, branches and stacks.
type tracker struct {
	*Session
	byPlace, byMemory map[exec.Identity]stain
	// origins has each node that has been seen to make a flaw, and makings counts those that can be gone back through.
	origins map[*model.Entry]bool
	makings int
}

func (t *tracker) stainOf(h exec.Held) stain {
	place, memory := h.Identity()
	if known := t.byPlace[place]; known.memory == memory {
		return known
	}
	return t.byMemory[memory]
}

// handsOn lists the ops whose results are memory that another node filled, and that is not their operand.
var handsOn = []string{"carry", "while", "case", "pop"}

func (t *tracker) look() error {
	results := t.machine.Results()
	stains := make([]stain, len(results))
	for i, h := range results {
		has, err := flawsIn(h)
		if _, stains[i].memory = h.Identity(); has != [2]bool{} && err == nil {
			stains[i].made, err = t.note(h, i, has)
		}
		if err != nil {
			return t.last.entry.Op.Errorf("%w", err)
		}
	}
	for i, h := range results {
		place, memory := h.Identity()
		if stains[i].made == nil {
			delete(t.byPlace, place)
			delete(t.byMemory, memory)
		} else {
			t.byPlace[place], t.byMemory[memory] = stains[i], stains[i]
		}
	}
	return nil
}

// note works out how one of the last stride's results came by the flaws that it has.
func (t *tracker) note(h exec.Held, result int, has [2]bool) (m *making, err error) {
	m = &making{entry: t.last.entry, strides: t.strides, result: result}
	switch _, memory := h.Identity(); {
	case t.last.supplies || t.replaced():
	case slices.Contains(handsOn, m.entry.Op.Op()):
		m.handed = t.byMemory[memory].made
	default:
		inputs := t.inputs()
		if inputs == nil {
			inputs = t.machine.Operands()
		}
		m.sources = make([]*making, len(inputs))
		for port, input := range inputs {
			if input.Exists() {
				m.sources[port] = t.stainOf(input).made
			}
		}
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

// follow finds the way of the first element that has a flaw, supposing that each operand's flaws all came one way.
func (t *tracker) follow(m *making, h exec.Held, f flaw) error {
	if known := m.handed.link(f); known != nil {
		m.links[f], m.known[f] = known.through(m.entry), m.handed.known[f]
		return nil
	}
	result, err := h.Tensor()
	if err != nil {
		return err
	}
	at := firstElement(result, f.is)
	if m.known[f] = at; m.sources == nil {
		m.links[f] = t.origin(m.entry, result, at, nil)
		m.links[f].fault.Supplied = true
		return nil
	}
	operands, err := t.operandsBehind(h, at, f)
	if err != nil {
		return err
	}
	wayOf := func(o *Operand, kind flaw) *link {
		if o == nil {
			return nil
		}
		if m.sources[o.Port].known[kind] != o.offset {
			m.known[f] = -1
		}
		return m.sources[o.Port].links[kind]
	}
	if brought := wayOf(earliest(operands, m.sources, f), f); brought != nil {
		m.links[f] = brought.through(m.entry)
		return nil
	}
	m.links[f] = t.origin(m.entry, result, at, wayOf(earliest(operands, m.sources, flawInf), flawInf))
	m.links[f].fault.Operands = operands
	return nil
}

// operandsBehind returns the most telling element that each input gives to one element of a result.
func (t *tracker) operandsBehind(result exec.Held, at int, f flaw) (operands []Operand, err error) {
	n, inputs := t.last.entry.Op, t.inputs()
	output := slices.IndexFunc(n.Outputs(), func(v ops.Value) bool { return t.result(v).Exists() && samePlace(t.result(v), result) })
	if inputs == nil {
		inputs, output = t.machine.Operands(), -1
	}
	tensors, err := tensorsOf(inputs)
	if err != nil {
		return nil, err
	}
	var behind [][]int
	if output >= 0 {
		// Without a rule, any element may be behind it.
		behind, _ = lineage.Behind(n, tensors, output, result.Type().Shape, at)
	}
	for port, input := range tensors {
		if input == nil {
			continue
		}
		offsets := lineage.All(input)
		if behind != nil {
			offsets = slices.Values(behind[port])
		}
		best, among := -1, 0
		for offset := range offsets {
			if among++; best < 0 || f.tellsMore(input.Float(offset), input.Float(best)) {
				best = offset
			}
		}
		if best >= 0 {
			o := Operand{Port: port, Index: input.Shape().Index(best), Value: input.Float(best), Among: among, offset: best}
			if output >= 0 {
				o.From = t.checked.EntryOf(n.Inputs()[port].Node())
			}
			operands = append(operands, o)
		}
	}
	return operands, nil
}

// earliest returns the operand that brings the oldest flaw of a kind, or nil.
func earliest(operands []Operand, sources []*making, f flaw) (found *Operand) {
	var oldest *link
	for i, o := range operands {
		if l := sources[o.Port].link(f); f.is(o.Value) && l != nil && (oldest == nil || l.start.fault.Step < oldest.start.fault.Step) {
			found, oldest = &operands[i], l
		}
	}
	return found
}

func (t *tracker) origin(e *model.Entry, result *tensor.Tensor, at int, from *link) *link {
	made := &link{entry: e, from: from, fault: &Fault{
		Entry: e, Forward: t.checked.Forward(e), Passes: t.machine.Passes(), Step: max(t.steps-1, 0),
		Index: result.Shape().Index(at), Result: result.Float(at), strides: t.strides,
	}}
	t.origins[e] = true
	made.start, made.later = made, map[*model.Entry]*link{}
	return made
}

// tellsMore reports whether x is more likely than other to be behind the flaw: it has it, or else it is larger.
func (f flaw) tellsMore(x, other float64) bool {
	return !f.is(other) && (f.is(x) || math.Abs(x) > math.Abs(other))
}
