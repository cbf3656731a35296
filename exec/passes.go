package exec

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/memory"
	"github.com/gradwire/gradwire/ops"
)

// prune removes the steps that nothing kept depends on.
func prune(p *Plan, top *block) error {
	pruneBlock(top, make([]bool, len(p.slots)))
	return nil
}

func pruneBlock(b *block, live []bool) {
	for _, end := range b.ends() {
		live[end.index] = true
	}
	b.steps = pruneSteps(b.steps, live)
	b.head = pruneSteps(b.head, live)
}

func pruneSteps(steps []*step, live []bool) []*step {
	var needed []*step
	for _, s := range slices.Backward(steps) {
		if !s.keepsSomething() && !slices.ContainsFunc(s.out, func(out *slot) bool { return live[out.index] }) {
			continue
		}
		needed = append(needed, s)
		for _, in := range s.in {
			if in != nil {
				live[in.index] = true
			}
		}
		for _, b := range s.blocks {
			pruneBlock(b, live)
		}
	}
	slices.Reverse(needed)
	return needed
}

func (s *step) keepsSomething() bool {
	return slices.ContainsFunc(s.out, func(out *slot) bool { return out.kept }) ||
		slices.ContainsFunc(s.blocks, func(b *block) bool { return slices.ContainsFunc(b.all(), (*step).keepsSomething) })
}

func requireInputs(p *Plan, top *block) (err error) {
	top.walk(func(s *step) {
		if err == nil && s.action == doLoad && s.node.Stored() == nil && p.fed[s.node.Output(0)] == nil {
			err = s.fault(ErrUnfed)
		}
	})
	return err
}

// pure reports whether the step's results follow from its inputs and attributes alone.
func (s *step) pure() bool {
	switch s.action {
	case doKernel:
		return !s.call.Def.Random
	case doLoad:
		return s.node.Op() == "constant"
	}
	return s.action == doAlias
}

// merge removes the steps that pass a value through, or repeat an earlier step.
func merge(p *Plan, top *block) error {
	m := merger{make([]*slot, len(p.slots)), make(map[string]*step, len(p.slots))}
	m.block(top)
	return nil
}

type merger struct {
	replacement []*slot
	// earlier holds, by signature, the steps that are sure to have run by now.
	earlier map[string]*step
}

func (m merger) replace(slots []*slot) {
	for i, s := range slots {
		if s != nil && m.replacement[s.index] != nil {
			slots[i] = m.replacement[s.index]
		}
	}
}

func (m merger) block(b *block) {
	var added []string
	redundant := func(s *step) bool {
		m.replace(s.in)
		for _, inner := range s.blocks {
			m.block(inner)
		}
		same := s.in[:min(len(s.in), 1)]
		if !s.passesThrough() {
			key := s.signature()
			if key == "" {
				return false
			}
			if m.earlier[key] == nil {
				m.earlier[key], added = s, append(added, key)
				return false
			}
			same = m.earlier[key].out
		}
		if s.keepsSomething() {
			return false
		}
		for i, out := range s.out {
			m.replacement[out.index] = same[i]
		}
		return true
	}
	without := func(steps []*step) (left []*step) {
		for _, s := range steps {
			if !redundant(s) {
				left = append(left, s)
			}
		}
		return left
	}
	b.head = without(b.head)
	b.steps = without(b.steps)
	m.replace(b.results)
	if b.condition != nil && m.replacement[b.condition.index] != nil {
		b.condition = m.replacement[b.condition.index]
	}
	for _, key := range added {
		delete(m.earlier, key)
	}
}

func (s *step) passesThrough() bool {
	return s.action == doAlias || s.action == doKernel && !s.dynamic && isView(s.call) && s.in[0].Shape.Equal(s.out[0].Shape)
}

// isView reports whether the call's result is its first input's memory under some shape.
func isView(call *ops.Call) bool {
	switch call.Def.Name {
	case "sumLike", "broadcastLike", "broadcast", "cast":
		from, to := call.Inputs[0], call.Outputs[0]
		return from.DType == to.DType && from.Shape.Size() == to.Shape.Size()
	}
	return slices.Contains(reshapes, call.Def.Name)
}

// signature is the same for two steps only if they give the same results. It is empty for one that must stay.
func (s *step) signature() string {
	if !s.pure() {
		return ""
	}
	if stored := s.node.Stored(); stored != nil {
		if len(stored.Shape()) > 0 {
			return ""
		}
		return fmt.Sprintf("%v %x", stored.DType(), stored.Bytes())
	}
	key := []byte(s.node.Op())
	for i, in := range s.in {
		if in != nil {
			key = strconv.AppendInt(append(key, ' '), int64(in.index), 10)
		} else {
			key = fmt.Appendf(key, " %v", s.call.Inputs[i])
		}
	}
	if attrs := s.node.Attrs(); len(attrs) > 0 {
		key = fmt.Appendf(key, "%#v", attrs)
	}
	return string(key)
}

// fold marks the steps that depend on constants and fixed weights alone. They run when first
// reached, not now: one in a branch that is never chosen must not fail or cost.
func fold(_ *Plan, top *block) error {
	top.walk(func(s *step) {
		s.once = (s.pure() || s.fixed) && !slices.ContainsFunc(s.in, func(in *slot) bool { return in != nil && !in.constant })
		for _, out := range s.out {
			out.constant = s.once
		}
	})
	return nil
}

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
				s.out[0].Type, human.Bytes(live), human.Bytes(available))
		}
		for _, dead := range s.drop {
			live -= sizes[dead.index]
		}
	}
	return nil
}
