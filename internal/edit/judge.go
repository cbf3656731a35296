package edit

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
)

// Judged returns an edit of the checked document, or refuses it if it has a problem that was not there before.
// A gradient may go stale, as after any edit. Random nodes go on drawing the numbers that they drew.
func Judged(before *model.Checked, doc *model.Document) (*model.Document, error) {
	after := before.After(doc)
	if err := addedProblem(before, after); err != nil {
		return nil, err
	}
	for _, e := range after.Entries {
		if !isRandom(e.Node) || e.Node.Attrs["stream"] != nil {
			continue
		}
		// The default stream in a branch is a path, which depends on the ids in the other branches.
		if old := before.Entry(e.ID()); old != nil && old.Op != nil && e.Op != nil && isRandom(old.Node) &&
			old.Op.Attrs()["stream"] != e.Op.Attrs()["stream"] {
			doc = Change(doc, e.Scope.Place, func(n *model.Node) { keepStream(old, n) }, e.Node.ID)
		}
	}
	return doc, nil
}

func addedProblem(before, after *model.Checked) error {
	known := map[[2]string]bool{}
	for _, p := range before.Problems {
		known[[2]string{p.ID, p.Message}] = true
	}
	for _, p := range after.Problems {
		// A node that could not be judged before may have had its problem all along.
		old := before.Entry(p.Entry.ID())
		wasHidden := old != nil && old.Op == nil && old.Blocked() && old.Node.Op == p.Entry.Node.Op
		if !known[[2]string{p.ID, p.Message}] && !wasHidden && (p.Entry == nil || !p.Entry.Stale) {
			return fmt.Errorf("that would add a problem: %w", p)
		}
	}
	return nil
}

// keepStream makes the copy of a random node draw what e does, wherever it lies and whatever its id.
func keepStream(e *model.Entry, copied *model.Node) {
	if isRandom(e.Node) && e.Op != nil {
		SetAttr(copied, "stream", notation.FormatAttr(e.Op.Attrs()["stream"]))
	}
}
