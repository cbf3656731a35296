package exec

import (
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/memory"
)

// planLifetimes says where each slot is dead, so that its buffer can be used again.
func planLifetimes(p *Plan, top *block) error {
	// A constant that some step needs in every run or pass is never dead.
	lasting := make([]bool, len(p.slots))
	top.walk(func(s *step) {
		if !s.once {
			s.reads(func(in *slot) { lasting[in.index] = in.constant })
		}
	})
	mortal := func(s *slot) bool { return !s.kept && !lasting[s.index] }
	lastUse := make([]*step, len(p.slots))
	blockLifetimes(top, mortal, lastUse)
	top.walk(func(s *step) {
		for _, b := range s.blocks {
			blockLifetimes(b, mortal, lastUse)
		}
	})
	return nil
}

// blockLifetimes uses lastUse, by slot, as working space. It reads only the entries of the slots that b makes.
func blockLifetimes(b *block, mortal func(*slot) bool, lastUse []*step) {
	steps := b.all()
	for _, s := range steps {
		s.reads(func(in *slot) { lastUse[in.index] = s })
		for _, out := range s.out {
			lastUse[out.index] = s
		}
	}
	ends := map[*slot]bool{}
	for _, end := range b.ends() {
		ends[end] = true
	}
	b.dropAtExit = slices.Clone(b.carries)
	for i, s := range steps {
		for _, out := range s.out {
			switch {
			case !mortal(out):
				continue
			case ends[out]:
				b.dropAtEnd = append(b.dropAtEnd, out)
			default:
				lastUse[out.index].drop = append(lastUse[out.index].drop, out)
			}
			if i < len(b.head) && !out.constant {
				b.dropAtExit = append(b.dropAtExit, out)
			}
		}
	}
}

// checkMemory refuses a plan that is sure not to fit, before anything is
// allocated. What only a run can tell, in bodies too, is checked as it is allocated.
func checkMemory(p *Plan, top *block) error {
	const worthAsking = 16 << 20
	sizes := make([]int64, len(p.slots))
	var live int64
	available := int64(-1)
	for _, s := range top.steps {
		if s.action == doKernel && !s.dynamic && !isView(s.call) {
			for _, out := range s.out {
				sizes[out.index] = int64(byteSize(out.DType, out.Shape))
				live += sizes[out.index]
			}
		}
		if live > worthAsking && available < 0 {
			available = p.device.Available()
		}
		if live > worthAsking && live > available {
			memory.Reclaim()
			available = p.device.Available()
		}
		if live > worthAsking && live > available {
			return s.faultf("its result %v brings the memory needed to %s, and only %s is available",
				s.out[0].Type, humanize.Bytes(live), humanize.Bytes(available))
		}
		for _, dead := range s.drop {
			live -= sizes[dead.index]
		}
	}
	return nil
}
