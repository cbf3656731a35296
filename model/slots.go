package model

import "maps"

// slot stands for an id in a scope, whether or not a node has it. At the top level an id keeps
// its slot from one check to the next, so an unchanged node's references are never looked up again.
type slot int32

// absent is the index of a slot whose id no node has.
const absent = -1

// slotTable numbers ids. A check shares the previous one's, and copies only the ids that edits have lately added.
type slotTable struct {
	all map[string]slot
	// recent has the ids added since all was first shared, and is nil until then.
	recent map[string]slot
}

// mostRecent is how many ids are copied for each check before all is copied once instead.
const mostRecent = 64

func (t *slotTable) get(id string) (slot, bool) {
	found, ok := t.all[id]
	if !ok {
		found, ok = t.recent[id]
	}
	return found, ok
}

// lend returns a table of the same ids, whose additions leave t as it is.
func (t *slotTable) lend() slotTable {
	lent := slotTable{t.all, make(map[string]slot, len(t.recent))}
	maps.Copy(lent.recent, t.recent)
	return lent
}

func (t *slotTable) add(id string, s slot) {
	if len(t.recent) == mostRecent {
		own := maps.Clone(t.all)
		maps.Copy(own, t.recent)
		t.all, t.recent = own, nil
	}
	if t.recent == nil {
		t.all[id] = s
	} else {
		t.recent[id] = s
	}
}
