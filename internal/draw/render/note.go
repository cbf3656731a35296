package render

import (
	"math"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Note is text that lies behind the nodes and wires.
type Note struct {
	ID   string // unlike any node's
	Text string
	Pos  Point
	Size Point // a width or a height of 0 fits the text
}

const (
	notePad       = 12
	noteLeading   = 17
	noteWidest    = 320 // when it fits its text
	noteMostLines = 200
	gripSize      = 12
)

var noteTextStyle = style{regular, 12}

// Box returns the note's rectangle in the world.
func (n Note) Box() Rect {
	size := Point{finite(n.Size.X), finite(n.Size.Y)}
	if size.X <= 0 {
		_, widest := noteTextStyle.wrap(n.Text, noteWidest-2*notePad, noteMostLines)
		size.X = math.Ceil(widest) + 2*notePad
	}
	size = NoteSize(size)
	if n.Size.Y <= 0 {
		lines, _ := noteTextStyle.wrap(n.Text, size.X-2*notePad, noteMostLines)
		size.Y = max(size.Y, noteLeading*float64(len(lines))+2*notePad)
	}
	return sized(Point{finite(n.Pos.X), finite(n.Pos.Y)}, size.X, size.Y)
}

// NoteSize returns the size nearest to the wanted one that a note can have.
func NoteSize(wanted Point) Point {
	return Point{max(wanted.X, 60), max(wanted.Y, noteLeading+2*notePad)}
}

// Lines returns the text as it is broken to fit the note.
func (n Note) Lines() (lines []string) {
	for _, line := range n.linesIn(n.Box()) {
		lines = append(lines, line.text)
	}
	return lines
}

func (n Note) linesIn(box Rect) []label {
	count := clamp((box.size().Y-2*notePad)/noteLeading, 1, noteMostLines)
	lines, _ := noteTextStyle.wrap(n.Text, box.size().X-2*notePad, int(count))
	return lines
}

func (f *frame) drawNotes() {
	for _, note := range f.scene.Notes {
		box, border, width := note.Box(), theme.Mix(f.colors.Canvas, f.colors.Paused, 0.4), f.thickness(1)
		selected := f.Selected[note.ID]
		if selected {
			size := NoteSize(box.size().Add(f.Stretch))
			box, border, width = sized(box.Min.Add(f.Moved), size.X, size.Y), f.colors.Accent, f.thickness(2)
		}
		if !box.overlaps(f.window) {
			continue
		}
		f.roundRect(f.toPixels(box), 4*f.pixels, theme.Mix(f.colors.Canvas, f.colors.Paused, 0.11))
		f.outline(f.toPixels(box), 4*f.pixels, width, 0, border)
		if f.detail == blocks {
			continue
		}
		for i, line := range note.linesIn(box) {
			f.write(line, box.Min.Add(Point{notePad, notePad + noteLeading*(float64(i)+0.5)}), f.colors.Text)
		}
		if selected || f.Hover.Node == note.ID {
			f.mark(turned(math.Sqrt2/2, math.Sqrt2/2), f.toPixel(box.Max.Sub(Point{8, 8})), 3.6*f.pixels, border)
		}
	}
}
