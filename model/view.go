package model

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// Note is text on the canvas.
type Note struct {
	Text string
	// Position is the top left corner. A Width or Height of 0 fits the text.
	Position      Position
	Width, Height float64

	unknown string // a JSON object's other members
}

// Folding says what the canvas hides of a body.
type Folding struct {
	// Groups are the group paths that show as one box.
	Groups []string
	// Weights shows a variable or constant that has a value and no position on the nodes that use it,
	// and likewise an imported model's arithmetic on shapes.
	Weights bool
}

// Fold adds to the groups, which it keeps sorted and free of repeats.
func (f *Folding) Fold(groups ...string) {
	f.Groups = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Groups, groups))))
}

// readFolding counts a member of any other design as missing.
func readFolding(view fields) (f Folding) {
	if json.Unmarshal(view["folded"], &f.Groups) != nil {
		f.Groups = nil
	}
	f.Weights = isTrue(view["foldWeights"])
	return f
}

func isTrue(raw json.RawMessage) bool { return string(raw) == "true" }

// viewMembers returns the members of "view" that name no node. One whose field has not changed is spelt as the file had it.
func (b *Body) viewMembers(breakOnNaN bool) fields {
	view := fields{}
	maps.Copy(view, b.unknown.view)
	set := func(name string, changed bool, value []byte) {
		if changed && value == nil {
			delete(view, name)
		} else if changed {
			view[name] = value
		}
	}
	notes, others := readNotes(view)
	folding := readFolding(view)
	set("notes", !slices.Equal(notes, b.Notes), listOf(append(each(b.Notes, writeNote), others...), slices.Clip))
	set("folded", !slices.Equal(folding.Groups, b.Folding.Groups), listOf(b.Folding.Groups, notation.Quote))
	set("foldWeights", folding.Weights != b.Folding.Weights, ifTrue(b.Folding.Weights))
	set("breakOnNaN", isTrue(view["breakOnNaN"]) != breakOnNaN, ifTrue(breakOnNaN))
	return view
}

// readNotes returns the notes of a view, and the entries among them that are of any other design.
func readNotes(view fields) (notes []Note, others [][]byte) {
	entries, _ := notation.Entries(view["notes"])
	for _, raw := range entries {
		if note, ok := readNote(raw); ok {
			notes = append(notes, note)
		} else {
			others = append(others, raw)
		}
	}
	return notes, others
}

func readNote(raw json.RawMessage) (note Note, ok bool) {
	quiet, object := &reader{}, notation.Members(raw)
	note.Text, ok = notation.Unquote(member(object, "text"))
	var at, size [2]float64
	take(quiet, object, "position", &at, "")
	take(quiet, object, "size", &size, "")
	note.Position, note.Width, note.Height = Position{at[0], at[1]}, max(size[0], 0), max(size[1], 0)
	note.unknown = string(newMembers().rest(object).joined())
	return note, ok && quiet.err == nil
}

func writeNote(note Note) []byte {
	pair := func(a, b float64) []byte {
		return listOf([]float64{a, b}, func(x float64) []byte {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				x = 0
			}
			return notation.FormatAttr(ops.Float(x))
		})
	}
	m := newMembers().add("text", notation.Quote(note.Text)).add("position", pair(note.Position.X, note.Position.Y))
	if note.Width != 0 || note.Height != 0 {
		m.add("size", pair(note.Width, note.Height))
	}
	return m.verbatim(note.unknown).line()
}
