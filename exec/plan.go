package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Feeds gives variables their data for a run, in their own element types.
type Feeds map[ops.Value]*tensor.Tensor

// ErrUnfed is the cause of the error for an input that is needed and has no data.
var ErrUnfed = errors.New("has no value, and was not fed")

// Options says what to compile.
type Options struct {
	// Keep lists the values to compute, which can be read after a run. For one
	// inside a body, that is its value in the last pass.
	Keep []ops.Value
	// Feeds is data like what will be fed: the plan is specialised to its sizes.
	Feeds Feeds
	// Plain skips the optional passes, so that every node is a step of its own.
	Plain bool
	// Updates lists what Machine.Commit assigns. Each Next is kept too.
	Updates []Update
}

// Plan is a graph as steps for one device. It never changes, and any number of machines can run it.
type Plan struct {
	device  Device
	code    []*instruction
	slots   []*slot
	kept    map[ops.Value]*slot
	fed     map[ops.Value]*expectation
	sizes   map[string]int
	weights []weight
	plain   bool
	// constant has that field of each slot.
	constant []bool
}

// expectation is what a plan assumed of a variable's data.
type expectation struct {
	variable *ops.Node
	data     ops.Operand
	// decisive says that the elements, and not only the type, shaped the plan.
	decisive bool
}

func (e *expectation) holds(data *tensor.Tensor) bool {
	return data != nil && data.DType() == e.data.DType && data.Shape().Equal(e.data.Shape) &&
		(!e.decisive || slices.Equal(ops.OperandOf(data).Known, e.data.Known))
}

// Compile makes a plan. It fails if the plan cannot fit in the device's memory.
func Compile(device Device, options Options) (*Plan, error) {
	c := &compiler{
		Plan:     &Plan{device: device, plain: options.Plain, kept: map[ops.Value]*slot{}, fed: map[ops.Value]*expectation{}},
		options:  options,
		fills:    ops.NewGraph(),
		weightOf: map[*ops.Node]int{},
	}
	c.options.Keep = slices.Clone(options.Keep)
	for _, u := range options.Updates {
		if err := u.Variable.Err(); err != nil {
			return nil, err
		}
		c.options.Keep = append(c.options.Keep, u.Next)
	}
	top, err := c.lowerGraph()
	if err == nil {
		err = c.findWeights(top)
	}
	if err != nil {
		return nil, err
	}
	for _, pass := range passes {
		if pass.optional && options.Plain {
			continue
		}
		if err := pass.run(c.Plan, top); err != nil {
			return nil, err
		}
	}
	c.emit(top.steps)
	c.pack()
	return c.Plan, nil
}

// passes run in this order.
var passes = []struct {
	optional bool
	run      func(p *Plan, top *block) error
}{
	{false, prune},
	{false, requireInputs},
	{true, merge},
	{true, fold},
	{true, readHalves},
	{true, optimize},
	{true, prune},
	{true, fold},
	{false, planLifetimes},
	{false, checkMemory},
}

// Accepts reports whether feeds is like the data that the plan was specialised to.
func (p *Plan) Accepts(feeds Feeds) bool {
	for v := range feeds {
		if p.fed[v] == nil {
			return false
		}
	}
	for v, expected := range p.fed {
		data, fed := feeds[v]
		if !fed {
			data = expected.variable.Stored()
		}
		if !expected.holds(data) {
			return false
		}
	}
	return true
}

// slot holds one value while a plan runs.
type slot struct {
	index int
	ops.Operand
	// Known follows from that of the slots in knownFrom, or from what was assumed of a variable's data.
	knownFrom []*slot
	assumed   *expectation
	kept      bool
	// constant slots are computed once and last from run to run.
	constant bool
}

func (p *Plan) newSlot(operand ops.Operand) *slot {
	s := &slot{index: len(p.slots), Operand: operand}
	p.slots = append(p.slots, s)
	return s
}

func (s *slot) static() bool { return s.Stack > 0 || s.Shape.Known() }

// decide records that the plan depends on the slot's Known, and so on the data behind it.
func (s *slot) decide() {
	for work := []*slot{s}; len(work) > 0; {
		next := work[len(work)-1]
		work = append(work[:len(work)-1], next.knownFrom...)
		next.knownFrom = nil // followed once, however many shapes it decides
		if next.assumed != nil {
			next.assumed.decisive = true
		}
	}
}

// action is what a step or instruction does.
type action uint8

const (
	doKernel action = iota // or a view, where the call turns out to move nothing
	doLoad
	doAlias
	doIteration
	doPredicate
	doEmptyStack
	doPush
	doPop
	doAddStacks
	doLoop // enters
	doTest
	doRepeat
	doCase
	doJoin // leaves a branch
)

// step is one node, or one part of a node's expansion.
type step struct {
	action action
	node   *ops.Node
	// source is the user's node, which errors and times go to.
	source *ops.Node
	call   *ops.Call
	// in has nil for an input that is unwired, or needed only for a type that is already known.
	in, out []*slot
	blocks  []*block
	// dynamic steps are judged again when they run.
	dynamic bool
	// once steps are skipped after they have run.
	once bool
	// onHost steps run on the CPU, for a device that has no kernel for them.
	onHost bool
	// appends marks an appendRow, which the machine does itself.
	appends bool
	// A load that is stored reads the plan's weight of that index, unless it is fed.
	stored, fixed bool
	weight        int
	// A step that has been through the device's optimiser has fused, and perhaps a kernel of the device's own making.
	fused  []flow.Part
	recipe recipe
	// drop lists the slots that are dead after the step.
	drop []*slot
}

// block is the top level, a loop's body or a branch.
type block struct {
	// head runs before a loop's test and steps after it. Other blocks have no head.
	head, steps []*step
	carries     []*slot
	condition   *slot
	results     []*slot
	// dropAtEnd and dropAtExit list the slots that are dead after a pass or branch, and after a failed test.
	dropAtEnd, dropAtExit []*slot
}

func (b *block) all() []*step { return slices.Concat(b.head, b.steps) }

// walk visits every step, each before those in its blocks.
func (b *block) walk(visit func(*step)) {
	for _, s := range b.all() {
		visit(s)
		for _, inner := range s.blocks {
			inner.walk(visit)
		}
	}
}

// ends returns the slots that the block itself reads.
func (b *block) ends() []*slot {
	if b.condition == nil {
		return b.results
	}
	return append(slices.Clip(b.results), b.condition)
}

// reads visits the slots that the step, or anything inside it, reads.
func (s *step) reads(visit func(*slot)) {
	for _, in := range s.in {
		if in != nil {
			visit(in)
		}
	}
	for _, b := range s.blocks {
		for _, inner := range b.all() {
			inner.reads(visit)
		}
		for _, end := range b.ends() {
			visit(end)
		}
	}
}

// fault locates err at the user's node.
func (s *step) fault(err error) error {
	if located, ok := errors.AsType[*ops.Error](err); ok {
		if slices.ContainsFunc(s.parts(), func(part flow.Part) bool { return part.Node == located.Node }) {
			return err
		}
		err = located.Err
	}
	return s.source.Errorf("%w", err)
}

func (s *step) faultf(format string, args ...any) error { return s.fault(fmt.Errorf(format, args...)) }
