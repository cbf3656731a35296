package model

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// facts is what has been read from a node. Checks share it, so a later one changes only a copy.
type facts struct {
	// needs lists the ids in the same scope that the node, or anything in its bodies, refers to.
	needs []slot
	// def is nil for an unknown op.
	def       *ops.Def
	unknownOp error
	standIns  []ops.Value
	// declared is the node's shape, if that has names.
	declared ops.Dims
	// given is what the node is fed, and data is that in the node's element type.
	given, data *tensor.Tensor
}

func (s *Scope) at(id slot) *Entry {
	if int(id) >= len(s.indices) || s.indices[id] == absent {
		return nil
	}
	return s.Entries[s.indices[id]]
}

// own returns the node of this very body that has the id, or nil.
func (s *Scope) own(id string) *Entry {
	if found, ok := s.slots.get(id); ok {
		return s.at(found)
	}
	return nil
}

func (s *Scope) slotFor(id string) slot {
	found, ok := s.slots.get(id)
	if !ok {
		found, s.indices = slot(len(s.indices)), append(s.indices, absent)
		s.slots.add(id, found)
	}
	return found
}

// indexDocument makes an entry for every node, and links them.
func (c *checker) indexDocument() {
	var before *Scope
	if c.previous != nil {
		before = c.previous.Top
		c.steady = !before.cyclic && len(before.Entries) == len(c.Document.Nodes)
		c.sameWiring = c.steady
	}
	c.Top = &Scope{Body: &c.Document.Body}
	for _, e := range c.index(c.Top, before) {
		e.link()
	}
	if c.Entries = c.Top.Entries; c.hasBodies {
		c.Entries = c.Top.appendAll(make([]*Entry, 0, len(c.Entries)))
	}
}

// appendAll appends the scope's entries, each before those in its bodies.
func (s *Scope) appendAll(all []*Entry) []*Entry {
	for _, e := range s.Entries {
		all = append(all, e)
		for _, body := range e.Bodies {
			all = body.appendAll(all)
		}
	}
	return all
}

// index fills in a scope, with what still holds of before, which may be nil. It returns the entries that are not linked yet.
func (c *checker) index(s, before *Scope) (unlinked []*Entry) {
	nodes := s.Body.Nodes
	if before == nil {
		s.slots, before = slotTable{all: make(map[string]slot, len(nodes))}, &Scope{}
	} else {
		s.slots, s.indices = before.slots.lend(), slices.Repeat([]int32{absent}, len(before.indices))
	}
	entries := make([]Entry, len(nodes))
	s.Entries = make([]*Entry, len(nodes))
	expected := 0 // where in before the next node is likely to be
	for i, n := range nodes {
		e := &entries[i]
		e.Node, e.Scope, s.Entries[i] = n, s, e
		var old *Entry
		if expected < len(before.Entries) && before.Entries[expected].Node == n {
			e.slot = before.Entries[expected].slot
		} else {
			e.slot = s.slotFor(n.ID)
		}
		if old = before.at(e.slot); old != nil {
			e.kept, expected = Differences(old.Node, n, AspectsOfChecking) == 0, int(before.indices[e.slot])+1
		}
		if s.Owner == nil && (!e.kept || expected != i+1) {
			c.steady = false
			c.sameWiring = c.sameWiring && old != nil && expected == i+1 && len(n.Bodies)+len(old.Bodies) == 0 &&
				slices.Equal(n.Inputs, old.Node.Inputs)
		}
		if e.kept && len(old.Bodies) == 0 {
			e.facts, e.feedable, e.sized = old.facts, old.feedable, old.sized
		} else {
			c.read(e)
			unlinked = append(unlinked, e)
		}
		if first := s.at(e.slot); first == nil {
			s.indices[e.slot] = int32(i)
		} else {
			// The first fails, so that nothing runs on a guess at which was meant.
			first.fail(-1, fmt.Errorf("another node has the same id %q: rename one", n.ID))
			e.Cause = first.Cause
		}
	}
	return unlinked
}

// read finds the facts of a node, and indexes its bodies.
func (c *checker) read(e *Entry) {
	n := e.Node
	e.facts = &facts{unknownOp: c.unknown[n.Op]}
	if e.unknownOp == nil {
		if e.def, e.unknownOp = ops.Lookup(n.Op); e.def == nil {
			c.unknown[n.Op] = e.unknownOp
		}
	}
	e.feedable = n.Op == "variable" || e.def == nil
	if e.sized = len(n.Types) > 0 || bytes.ContainsRune(n.Attrs["shape"], '"'); e.sized {
		_, e.declared = n.Declared()
	}
	for i, body := range n.Bodies {
		inner := &Scope{Body: body, Owner: e, Place: append(slices.Clip(e.Scope.Place), Turn{n.ID, i})}
		inner.address = inner.Place.NodeID("").Body
		e.Bodies, c.hasBodies = append(e.Bodies, inner), true
		c.index(inner, nil)
	}
}
