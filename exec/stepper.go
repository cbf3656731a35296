package exec

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Stepper is a Machine for a debugger. It moves in the smallest strides that leave
// whole values, shows what each read and made, and can be changed and wound back.
type Stepper struct {
	*Machine
	// operands are retained until the next stride, since the plan may have dropped them.
	operands, results []Held
	walks             uint32
	carries           map[*slot]*slot
}

// NewStepper returns a stepper that has finished no run. Close it to free its device memory.
func NewStepper(plan *Plan) *Stepper { return &Stepper{Machine: NewMachine(plan)} }

// Close frees the buffers that no Checkpoint holds.
func (s *Stepper) Close() {
	s.forgetStride()
	s.Machine.Close()
}

// Position returns the index in Plan.Steps of the step about to run, or their number at the end.
func (s *Stepper) Position() int { return s.position }

// Depth returns how many loops are being run.
func (s *Stepper) Depth() int { return len(s.passes) }

// Stride runs the steps of one node, or enters a loop or case, or runs one Joint.
// It reports whether that gave a node its results.
func (s *Stepper) Stride(ctx context.Context) (finished bool, err error) {
	s.forgetStride()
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

func (s *Stepper) forgetStride() {
	for _, h := range s.operands {
		s.heap.release(h.d.cell)
	}
	s.operands, s.results = s.operands[:0], s.results[:0]
}

// Operands returns what the last stride's steps were given, port by port. Not each of them Exists.
func (s *Stepper) Operands() []Held { return s.operands }

// Results returns what the last stride made and the plan still needs, in the order that it was made.
func (s *Stepper) Results() []Held { return s.results }

// Kept returns a value that the plan keeps. It Exists once its node has run.
func (s *Stepper) Kept(v ops.Value) (h Held, kept bool) {
	at := s.plan.kept[v]
	return s.hold(at), at != nil
}

// Held is a value in a Stepper, and is good until that moves.
type Held struct {
	machine *Machine
	slot    *slot
	d       datum
}

func (s *Stepper) hold(at *slot) Held {
	if at == nil {
		return Held{}
	}
	return Held{s.Machine, at, s.get(at)}
}

// Exists reports whether there is a value. If not, no other method may be called.
func (h Held) Exists() bool { return h.d.cell != nil }

// Type returns the value's type, with the sizes that it has now.
func (h Held) Type() ops.Type {
	t := h.slot.Type
	if t.Stack == 0 {
		t.Shape = h.d.shape
	}
	return t
}

// Identity returns comparable keys: one for the value's place in the plan, and one for its
// memory, which it shares with the carries, views and stack entries that were made of it.
func (h Held) Identity() (place, memory any) { return h.slot, h.d.cell }

// Tensor returns a copy, as Machine.Value does.
func (h Held) Tensor() (*tensor.Tensor, error) {
	if h.slot.Stack > 0 {
		return h.machine.downloadStack(h.d.cell, h.slot.Type)
	}
	return h.machine.download(h.d, h.slot.DType)
}

// scanner is a device that can look for NaN and infinity where the data lies.
type scanner interface {
	NonFinite(b Buffer, dtype tensor.DType) (nan, inf bool, err error)
}

// NonFinite reports whether a tensor holds a NaN, and whether an infinity. A stack counts as finite.
func (h Held) NonFinite() (nan, inf bool, err error) {
	if h.slot.Stack > 0 || !h.slot.DType.IsFloat() || h.d.finite {
		return false, false, nil
	}
	if device, ok := h.machine.plan.device.(scanner); ok {
		nan, inf, err = device.NonFinite(h.d.buffer, h.slot.DType)
	} else {
		nan, inf, err = h.scanOnHost()
	}
	h.d.finite = h.d.uploaded && !nan && !inf && err == nil
	return nan, inf, err
}

func (h Held) scanOnHost() (nan, inf bool, err error) {
	t, err := tensor.FromBytes(h.slot.DType, h.d.buffer.Host, h.d.shape...)
	if err != nil {
		if t, err = h.Tensor(); err != nil {
			return false, false, err
		}
	}
	if t.DType() == tensor.Float32 {
		nan, inf = nonFinite(tensor.Data[float32](t))
	} else {
		nan, inf = nonFinite(tensor.Data[float64](t))
	}
	return nan, inf, nil
}

// nonFinite relies on x times 0 being 0 for a finite x, and NaN for any other.
func nonFinite[T float32 | float64](values []T) (nan, inf bool) {
	for block := range slices.Chunk(values, 1024) {
		var a, b, c, d T
		rest := block
		for ; len(rest) >= 4; rest = rest[4:] {
			a, b, c, d = a+rest[0]*0, b+rest[1]*0, c+rest[2]*0, d+rest[3]*0
		}
		if a+b+c+d == 0 {
			block = rest
		}
		for _, x := range block {
			if x*0 != 0 {
				infinite := x > 0 || x < 0
				nan, inf = nan || !infinite, inf || infinite
			}
		}
	}
	return nan, inf
}
