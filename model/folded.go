package model

import (
	"encoding/json"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
)

// Folding says what the canvas hides of a body. It is saved under "view", and affects no result.
type Folding struct {
	// Groups are the group paths that show as one box.
	Groups []string
	// Weights shows a variable or constant that has a value and no position on the nodes that use it,
	// and likewise an imported model's arithmetic on shapes.
	Weights bool
}

// Folding returns what the body's view holds. A member of any other design counts as missing.
func (b *Body) Folding() (f Folding) {
	if json.Unmarshal(b.unknown.view["folded"], &f.Groups) != nil {
		f.Groups = nil
	}
	f.Weights = string(b.unknown.view["foldWeights"]) == "true"
	return f
}

// SetFolding changes the caller's own copy of a body.
func (b *Body) SetFolding(f Folding) {
	var weights json.RawMessage
	if f.Weights {
		weights = json.RawMessage("true")
	}
	b.setView("folded", listOf(slices.Compact(slices.Sorted(slices.Values(f.Groups))), notation.Quote))
	b.setView("foldWeights", weights)
}
