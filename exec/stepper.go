package exec

import (
	"context"

	"github.com/gradwire/gradwire/ops"
)

// Stepper is a Machine for a debugger. It moves in ticks, which are the smallest moves that leave
// whole values. It shows what each tick read and made, and can be changed and wound back.
type Stepper struct {
	*Machine
	// operands are retained until the next tick, since the plan may have dropped them.
	operands, results []Held
	walks             uint32
	carries           map[*slot]*slot
}

// NewStepper returns a stepper that has finished no run. Close it to free its device memory.
func NewStepper(plan *Plan) *Stepper { return &Stepper{Machine: NewMachine(plan)} }

// Close frees the buffers that no Checkpoint holds.
func (s *Stepper) Close() {
	s.forgetLast()
	s.Machine.Close()
}

// Position returns the index in Plan.Steps of the step about to run, or their number at the end.
func (s *Stepper) Position() int { return s.position }

// Depth returns how many loops are being run.
func (s *Stepper) Depth() int { return len(s.passes) }

// Stride makes one tick: it runs the steps of one node, or enters a loop or case, or runs one Joint.
// It reports whether that gave a node its results.
func (s *Stepper) Stride(ctx context.Context) (finished bool, err error) {
	s.forgetLast()
	code, first := s.plan.code, s.position
	end := first + 1
	for !code[first].steers() && end < len(code) && !code[end].begins && !code[end].steers() {
		end++
	}
	for _, in := range code[first:end] {
		for _, read := range in.in {
			s.operands = append(s.operands, s.hold(read))
			if last := s.operands[len(s.operands)-1]; last.Exists() {
				last.d.retained()
			}
		}
	}
	skipped := s.prepared[end-1].done
	if err := s.advance(ctx, func() bool { return s.position >= end || code[first].steers() }); err != nil {
		return false, err
	}
	if in := code[first]; skipped || in.steers() && (in.does == doLoop || in.does == doRepeat || s.position != in.jump) {
		return false, nil
	}
	for _, in := range code[first:end] {
		for _, out := range in.out {
			if s.get(out).cell != nil {
				s.results = append(s.results, s.hold(out))
			}
		}
	}
	return true, nil
}

// steers reports whether the instruction belongs to a loop or case itself.
func (in *instruction) steers() bool { return in.action == doLoop || in.action == doCase }

func (s *Stepper) forgetLast() {
	for _, h := range s.operands {
		s.heap.release(h.d.cell)
	}
	s.operands, s.results = s.operands[:0], s.results[:0]
}

// Operands returns what the last tick's steps were given, port by port. Not each of them Exists.
func (s *Stepper) Operands() []Held { return s.operands }

// Results returns what the last tick made and the plan still needs, in the order that it was made.
func (s *Stepper) Results() []Held { return s.results }

// Kept returns a value that the plan keeps. It Exists once its node has run.
func (s *Stepper) Kept(v ops.Value) (h Held, kept bool) {
	at := s.plan.kept[v]
	return s.hold(at), at != nil
}
