package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// Run says which run of a plan this is.
type Run struct {
	Feeds Feeds
	// Seed and Number decide what random ops draw.
	Seed, Number uint64
}

// Machine runs a plan, whole or a node at a time. It keeps its buffers and
// kernels from run to run. One goroutine at a time may use it.
type Machine struct {
	plan     *Plan
	heap     heap
	slots    []datum
	prepared []prepared
	// alike has what was prepared for the first step of each smallWork.
	alike    map[string]prepared
	run      Run
	position int
	// passes has the pass number of each loop being run, outermost first.
	passes []int64
	// moving holds values on their way between slots.
	moving []datum
	launch Launch
	// helpers are the kernels that stack ops need, by op and type.
	helpers map[string]Kernel
	word    [1]int64
	// residents has an entry for each of the plan's weights. refold says that what was computed once is out of date.
	residents []resident
	refold    bool
	tracer    *tracer
}

// NewMachine returns a machine that has finished no run. Close it to free its device memory.
func NewMachine(plan *Plan) *Machine {
	return &Machine{
		plan:      plan,
		heap:      heap{device: plan.device, bins: map[int]*bin{}},
		slots:     make([]datum, len(plan.slots)),
		prepared:  make([]prepared, len(plan.code)),
		alike:     map[string]prepared{},
		position:  len(plan.code),
		helpers:   map[string]Kernel{},
		residents: make([]resident, len(plan.weights)),
	}
}

// Start forgets the last run and stops before the first node of a new one.
// The fed tensors must not change until the run's values have been read.
func (m *Machine) Start(run Run) error {
	if !m.plan.Accepts(run.Feeds) {
		return errors.New("the feeds differ from those that the plan was compiled for")
	}
	for i, constant := range m.plan.constant {
		if !constant {
			m.setAt(i, datum{})
		}
	}
	m.refresh()
	m.run, m.position, m.passes = run, 0, m.passes[:0]
	return nil
}

// Close frees the machine's buffers, with any updates that were not stored. It can still be started again.
func (m *Machine) Close() {
	m.Observe(nil)
	for _, held := range m.residents {
		m.heap.release(held.cell)
	}
	clear(m.residents)
	m.drop(m.plan.slots)
	m.heap.trim()
	clear(m.prepared)
	clear(m.alike)
	m.position = len(m.plan.code)
}

// Next returns the node that is about to run, or nil when the run is over.
// After an error it is the node that failed.
func (m *Machine) Next() *ops.Node {
	if m.position == len(m.plan.code) {
		return nil
	}
	return m.plan.code[m.position].source
}

// Passes returns the pass number of each loop that is being run, outermost first.
func (m *Machine) Passes() []int64 { return slices.Clone(m.passes) }

// Step runs the next node. For a loop or case it stops at the first node inside.
func (m *Machine) Step(ctx context.Context) error {
	return m.advance(ctx, func() bool { return m.plan.code[m.position].begins })
}

// Finish runs to the end. After a cancelled ctx, it can be called again to go on.
func (m *Machine) Finish(ctx context.Context) error { return m.advance(ctx, nil) }

// Run is Start and then Finish.
func (m *Machine) Run(ctx context.Context, run Run) error {
	if err := m.Start(run); err != nil {
		return err
	}
	return m.Finish(ctx)
}

// advance runs instructions until rests, which may be nil, says to stop before one.
func (m *Machine) advance(ctx context.Context, rests func() bool) (err error) {
	code := m.plan.code
	defer func() {
		if cause := recover(); cause != nil {
			err = code[min(m.position, len(code)-1)].faultf("its kernel panicked: %v", cause)
		}
		// Whatever a failed instruction had taken.
		for _, d := range m.moving {
			m.heap.release(d.cell)
		}
		m.moving = m.moving[:0]
		if m.tracer != nil {
			err = cmp.Or(err, m.tracer.flush())
		}
		// A file that changed while it was read explains any other error.
		err = cmp.Or(m.heap.files.Verify(), err)
	}()
	m.launch.Context = ctx
	if err := m.mark(idle); err != nil {
		return err
	}
	for m.position < len(code) {
		at, in := m.position, code[m.position]
		traced := m.tracer != nil && !m.prepared[at].done && !in.onHost
		err := m.execute(ctx, in)
		if traced && err == nil {
			err = m.tracer.mark(Span{Step: at, Live: m.heap.live})
		}
		if in.does == doRepeat && err == nil && rests == nil && m.tracer == nil && m.passes[len(m.passes)-1] == tightAfter {
			err = m.runTight(ctx, at)
		}
		if err != nil {
			return in.fault(err)
		}
		if rests != nil && m.position < len(code) && rests() {
			break
		}
	}
	// A fault on a device that runs behind shows only now, and the last step is the nearest that can be named.
	if err := m.plan.device.Wait(); err != nil {
		if _, located := errors.AsType[*ops.Error](err); located || m.position == 0 {
			return err
		}
		return code[m.position-1].fault(err)
	}
	return nil
}

// execute does one instruction and moves on, or changes nothing and fails.
func (m *Machine) execute(ctx context.Context, in *instruction) (err error) {
	state := &m.prepared[m.position]
	if state.done {
		m.position++
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	switch in.does {
	case doLoop:
		return m.enterLoop(in)
	case doTest:
		return m.test(in)
	case doRepeat:
		return m.repeat(in)
	case doCase:
		return m.choose(in)
	case doJoin:
		return m.leave(in, in.block.results, in.block.dropAtEnd)
	case doKernel:
		err = m.compute(in, state)
	case doLoad:
		err = m.load(in)
	case doAlias:
		m.give(m.slots[in.inAt[0]].retained())
	case doIteration:
		err = m.iteration(state)
	case doPredicate:
		err = m.ask(in)
	default:
		err = m.stackAction(in)
	}
	if err != nil {
		return err
	}
	for i, index := range in.outAt {
		m.setAt(int(index), m.moving[i])
	}
	m.moving = m.moving[:0]
	for _, index := range in.dropAt {
		m.setAt(int(index), datum{})
	}
	state.done = in.once
	m.position++
	return nil
}

func (m *Machine) get(s *slot) datum { return m.slots[s.index] }

// set puts d, whose reference it takes over, into a slot.
func (m *Machine) set(s *slot, d datum) { m.setAt(s.index, d) }

func (m *Machine) setAt(index int, d datum) {
	old := m.slots[index].cell
	m.slots[index] = d
	if old != nil {
		m.heap.release(old)
	}
}

func (m *Machine) drop(slots []*slot) {
	for _, s := range slots {
		m.set(s, datum{})
	}
}

// give adds a result of the instruction being run.
func (m *Machine) give(d datum) { m.moving = append(m.moving, d) }

// deliver puts what was given into slots, all at once.
func (m *Machine) deliver(slots []*slot) {
	for i, s := range slots {
		m.set(s, m.moving[i])
	}
	m.moving = m.moving[:0]
}
