package exec

import (
	"math"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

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

// Identity is a key for a map, which says only whether two things are the same.
type Identity struct {
	place  *slot
	memory *cell
}

// Identity returns two keys: one for the value's place in the plan, and one for its
// memory, which it shares with the carries, views and stack entries that were made of it.
func (h Held) Identity() (place, memory Identity) {
	return Identity{place: h.slot}, Identity{memory: h.d.cell}
}

// Tensor returns a copy, as Machine.Value does.
func (h Held) Tensor() (*tensor.Tensor, error) {
	if h.slot.Stack > 0 {
		return h.machine.downloadStack(h.d.cell, h.slot.Type)
	}
	return h.machine.download(h.d, h.slot.DType)
}

// NonFinite reports whether a tensor holds a NaN, and whether an infinity. A stack counts as finite.
func (h Held) NonFinite() (nan, inf bool, err error) {
	if h.slot.Stack > 0 || !h.slot.DType.IsFloat() || h.d.finite {
		return false, false, nil
	}
	if device, ok := h.machine.plan.device.(NonFiniteScanner); ok {
		nan, inf, err = device.NonFinite(h.d.buffer, h.slot.DType, h.d.shape.Size())
	} else {
		nan, inf, err = h.scanCopy()
	}
	h.d.finite = h.d.uploaded && !nan && !inf && err == nil
	return nan, inf, err
}

func (h Held) scanCopy() (nan, inf bool, err error) {
	t, err := h.Tensor()
	for i := 0; err == nil && i < t.Len(); i++ {
		x := t.Float(i)
		nan, inf = nan || math.IsNaN(x), inf || math.IsInf(x, 0)
	}
	return nan, inf, err
}
