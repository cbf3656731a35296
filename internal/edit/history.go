// Package edit changes documents. Each edit returns a new document that shares
// all that it did not touch, so undoing one is going back to the old document,
// which restores it exactly.
package edit

import (
	"slices"

	"github.com/gradwire/gradwire/model"
)

// State is a document, and where in it the user was.
type State struct {
	Document  *model.Document
	Place     model.Place
	Selection []string
	// Ghosts has the places of the boxes that stand for a body's outside, which no document holds.
	Ghosts map[model.NodeID]model.Position
}

// longestHistory bounds the memory that a long day of edits takes.
const longestHistory = 1000

// History holds the states that Undo and Redo lead to.
type History struct{ past, future []change }

type change struct {
	label string
	state State
}

// Record notes that an edit, which label words for the user, is leaving the state before.
func (h *History) Record(label string, before State) {
	h.past, h.future = append(h.past[max(len(h.past)-longestHistory, 0):], change{label, before}), nil
}

// Undo returns the state before the last edit, and that edit's label. With none, the label is empty.
func (h *History) Undo(now State) (State, string) { return travel(&h.past, &h.future, now) }

// Redo is the reverse of Undo.
func (h *History) Redo(now State) (State, string) { return travel(&h.future, &h.past, now) }

func travel(from, to *[]change, now State) (State, string) {
	if len(*from) == 0 {
		return now, ""
	}
	last := (*from)[len(*from)-1]
	*from, *to = (*from)[:len(*from)-1], append(*to, change{last.label, now})
	return last.state, last.label
}

// Documents lists those that Undo and Redo can bring back.
func (h *History) Documents() (docs []*model.Document) {
	for _, c := range slices.Concat(h.past, h.future) {
		docs = append(docs, c.state.Document)
	}
	return docs
}
