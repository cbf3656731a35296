package exec

import (
	"cmp"
	"time"

	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/ops"
)

// Step describes one step of a plan.
type Step struct {
	// Label is the op, or what the device made of several.
	Label string
	// Parts is the work that the step does for the user's nodes. It is never empty.
	Parts []Part
	// Folded steps run once, and again only when a weight changes.
	Folded bool
	// Joint steps are the machine's own: the test or the end of a pass, or the end of a branch.
	Joint bool
	// Continues marks the steps after the first of a node that takes several, which a Stepper runs in one tick.
	Continues bool
	// Bytes is the memory that one call reads and writes, as far as the plan knows its sizes.
	Bytes int64
}

// Part is a node's share in a step.
type Part struct {
	Node *ops.Node
	// Call is the node's own or one from its expansion, at the plan's sizes. It is
	// nil where the step only serves the node, as by packing its weights.
	Call *ops.Call
}

// Steps lists the plan's steps in order. A node that is part of none was merged with another, or is not needed.
func (p *Plan) Steps() []Step {
	steps := make([]Step, len(p.code))
	for i, in := range p.code {
		s := Step{Label: in.call.Def.Name, Folded: in.once, Joint: in.block != nil, Continues: !in.begins && !in.steers()}
		if in.recipe != nil {
			s.Label = in.recipe.Label()
		}
		for _, part := range in.parts() {
			s.Parts = append(s.Parts, Part{part.Node, part.Call})
		}
		for _, slots := range [][]*slot{in.in, in.out} {
			for _, touched := range slots {
				if in.does == doKernel && !isView(in.call) && touched != nil && touched.Stack == 0 && touched.Shape.Known() {
					s.Bytes += int64(byteSize(touched.DType, touched.Shape))
				}
			}
		}
		steps[i] = s
	}
	return steps
}

// Activity is what a Span was spent on.
type Activity uint8

// The activities. Upload and Download are copies to and from the device.
const (
	Compute Activity = iota
	Prepare
	Upload
	Download
	// idle is the time between calls to the machine.
	idle
)

// Span is a stretch of time that a machine spent on one step.
type Span struct {
	// Step is an index into Plan.Steps.
	Step     int
	Activity Activity
	// Start counts from the first step observed. On a GPU these times are the device's own.
	Start, Took time.Duration
	// Live is the most bytes of device memory in use during the span, when a kernel holds both its inputs and its results.
	Live int64
}

// Observe has the machine report its spans in order, each before the call that
// ran it returns. Every step that runs has one Compute span. Nil ends the reports.
func (m *Machine) Observe(report func(Span)) {
	if m.tracer != nil {
		m.tracer.clock.Close()
		m.tracer = nil
	}
	if report == nil {
		return
	}
	m.tracer = &tracer{machine: m, report: report, clock: &hostClock{}}
	if device, ok := m.plan.device.(Timer); ok {
		m.tracer.clock = device.NewClock()
	}
}

// tracer reads its clock seldom, since that waits for the device.
type tracer struct {
	machine *Machine
	// live is the memory that was in use at the last mark.
	live    int64
	report  func(Span)
	clock   Clock
	pending []Span
	times   []time.Duration
	last    time.Duration
}

// mark ends a span of the step being run.
func (m *Machine) mark(activity Activity) error {
	if m.tracer == nil {
		return nil
	}
	return m.tracer.mark(Span{Step: m.position, Activity: activity, Live: m.heap.live})
}

func (t *tracer) mark(span Span) error {
	const mostPending = 1024
	if err := t.clock.Mark(); err != nil {
		return err
	}
	if span.Activity == Compute {
		span.Live = max(span.Live, t.live+t.machine.allocatedBy(span.Step))
	}
	t.live = t.machine.heap.live
	if t.pending = append(t.pending, span); len(t.pending) < mostPending {
		return nil
	}
	if err := t.flush(); err != nil {
		return err
	}
	return t.mark(Span{Activity: idle})
}

// allocatedBy returns the bytes that a kernel took for its results since the last mark. By its end it has let go of its dead inputs.
func (m *Machine) allocatedBy(position int) (bytes int64) {
	if in := m.plan.code[position]; in.does == doKernel && !in.onHost && !in.appends {
		for _, b := range m.prepared[position].results {
			bytes += int64(b.size)
		}
	}
	return bytes
}

func (t *tracer) flush() (err error) {
	pending := t.pending
	t.pending = t.pending[:0]
	if t.times, err = t.clock.Read(t.times[:0]); err != nil {
		return err
	}
	for i, span := range pending {
		span.Start, span.Took, t.last = t.last, t.times[i]-t.last, t.times[i]
		if span.Activity != idle {
			t.report(span)
		}
	}
	return nil
}

type hostClock struct {
	// first is 0 until the first mark.
	first time.Duration
	marks []time.Duration
}

func (c *hostClock) Mark() error {
	now := stopwatch.Now()
	c.first = cmp.Or(c.first, now)
	c.marks = append(c.marks, now-c.first)
	return nil
}

func (c *hostClock) Read(times []time.Duration) ([]time.Duration, error) {
	times, c.marks = append(times, c.marks...), c.marks[:0]
	return times, nil
}

func (*hostClock) Close() {}
