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
	links  [2]*link
	memory any
}

// tracker follows flaws through a run. Going by memory takes them through carries, branches and stacks.
type tracker struct {
	*Session
	byPlace, byMemory map[any]stain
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
		_, stains[i].memory = h.Identity()
		for _, f := range []flaw{flawNaN, flawInf} {
			if has[f] && err == nil {
				stains[i].links[f], err = t.follow(h, f)
			}
		}
		if err != nil {
			return t.last.entry.Op.Errorf("%w", err)
		}
	}
	for i, h := range results {
		place, memory := h.Identity()
		if stains[i].links == [2]*link{} {
			delete(t.byPlace, place)
			delete(t.byMemory, memory)
		} else {
			t.byPlace[place], t.byMemory[memory] = stains[i], stains[i]
		}
	}
	return nil
}

// follow returns how the last stride's result came by a flaw, going by the first element that has it.
func (t *tracker) follow(h exec.Held, f flaw) (*link, error) {
	e := t.last.entry
	_, memory := h.Identity()
	handed := slices.Contains(handsOn, e.Op.Op())
	if known := t.byMemory[memory].links[f]; handed && known != nil && !t.replaced() {
		return known.through(e), nil
	}
	result, err := h.Tensor()
	if err != nil {
		return nil, err
	}
	at := firstElement(result, f.is)
	if handed || t.last.supplies || t.replaced() {
		made := t.origin(e, result, at, nil)
		made.fault.Supplied = true
		return made, nil
	}
	operands, sources, err := t.operandsBehind(h, at, f)
	if err != nil {
		return nil, err
	}
	if brought := t.earliest(operands, sources, f); brought != nil {
		return brought.through(e), nil
	}
	made := t.origin(e, result, at, t.earliest(operands, sources, flawInf))
	made.fault.Operands = operands
	return made, nil
}

// operandsBehind returns the most telling element that each input gives to one element of a result, and those inputs.
func (t *tracker) operandsBehind(result exec.Held, at int, f flaw) (operands []Operand, sources []exec.Held, err error) {
	n, inputs := t.last.entry.Op, t.inputs()
	output := slices.IndexFunc(n.Outputs(), func(v ops.Value) bool { return t.result(v).Exists() && samePlace(t.result(v), result) })
	if inputs == nil {
		inputs, output = t.machine.Operands(), -1
	}
	tensors, err := tensorsOf(inputs)
	if err != nil {
		return nil, nil, err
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
			operands, sources = append(operands, Operand{port, input.Shape().Index(best), input.Float(best), among}), append(sources, inputs[port])
		}
	}
	return operands, sources, nil
}

// earliest returns the link of the oldest flaw of a kind that the operands bring, or nil.
func (t *tracker) earliest(operands []Operand, sources []exec.Held, f flaw) (found *link) {
	for i, o := range operands {
		if l := t.stainOf(sources[i]).links[f]; f.is(o.Value) && l != nil && (found == nil || l.start.fault.Step < found.start.fault.Step) {
			found = l
		}
	}
	return found
}

func (t *tracker) origin(e *model.Entry, result *tensor.Tensor, at int, from *link) *link {
	made := &link{entry: e, from: from, fault: &Fault{
		Entry: e, Forward: t.checked.Forward(e), Passes: t.machine.Passes(), Step: max(t.steps-1, 0),
		Index: result.Shape().Index(at), Result: result.Float(at), strides: t.strides,
	}}
	made.start, made.later = made, map[*model.Entry]*link{}
	return made
}

// tellsMore reports whether x is more likely than other to be behind the flaw: it has it, or else it is larger.
func (f flaw) tellsMore(x, other float64) bool {
	return !f.is(other) && (f.is(x) || math.Abs(x) > math.Abs(other))
}
