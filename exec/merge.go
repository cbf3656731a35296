package exec

import (
	"fmt"
	"strconv"
)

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

// signature is the same for two steps only if they give the same results. It is empty for one that must stay.
func (s *step) signature() string {
	if !s.pure() {
		return ""
	}
	if stored := s.node.Stored(); stored != nil {
		// The number that fills a variable may change, and one that equals it now must not follow.
		if len(stored.Shape()) > 0 || s.source.Op() == "variable" {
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
