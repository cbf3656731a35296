package model

import (
	"encoding/json"
	"math"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// Note is text on the canvas. It is saved under "view", and affects no result.
type Note struct {
	Text string
	// Position is the top left corner. A Width or Height of 0 fits the text.
	Position      Position
	Width, Height float64

	unknown string // a JSON object's other members
}

// Notes returns the notes of the body's view. An entry of any other design is left out.
func (b *Body) Notes() []Note {
	var notes []Note
	entries, _ := notation.Entries(b.unknown.view["notes"])
	for _, raw := range entries {
		if note, ok := readNote(raw); ok {
			notes = append(notes, note)
		}
	}
	return notes
}

// SetNotes changes the caller's own copy of a body. It keeps the entries that Notes leaves out.
func (b *Body) SetNotes(notes []Note) {
	written := each(notes, writeNote)
	entries, _ := notation.Entries(b.unknown.view["notes"])
	for _, raw := range entries {
		if _, ok := readNote(raw); !ok {
			written = append(written, raw)
		}
	}
	b.setView("notes", listOf(written, func(entry []byte) []byte { return entry }))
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
