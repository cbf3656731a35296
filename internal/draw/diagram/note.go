package diagram

import (
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// noteMark begins the id of a note. Like groupMark, it is in no node's id.
const noteMark = "\xfd"

// NoteID returns the id on the canvas of the note at that index of Body.Notes.
func NoteID(index int) string { return noteMark + strconv.Itoa(index) }

// NoteOf undoes NoteID, and reports whether id is a note's.
func NoteOf(id string) (index int, ok bool) {
	digits, marked := strings.CutPrefix(id, noteMark)
	if !marked {
		return 0, false
	}
	index, err := strconv.Atoi(digits)
	return index, err == nil
}

// Notes returns a body's notes for drawing.
func Notes(b *model.Body) (notes []render.Note) {
	for i, note := range b.Notes {
		notes = append(notes, render.Note{
			ID: NoteID(i), Text: note.Text, Pos: render.Point(note.Position), Size: render.Point{X: note.Width, Y: note.Height},
		})
	}
	return notes
}
