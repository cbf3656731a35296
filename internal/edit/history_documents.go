package edit

import (
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Documents lists those that Undo and Redo can bring back.
func (h *History) Documents() (docs []*model.Document) {
	for _, c := range slices.Concat(h.past, h.future) {
		docs = append(docs, c.state.Document)
	}
	return docs
}
