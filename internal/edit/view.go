package edit

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/model"
)

// Selection is some of a body's nodes, by id, and some of its notes, by index.
type Selection struct {
	Nodes []string
	Notes []int
}

// Box is what moves as one on the canvas, such as a node, a folded group or a note, and the room that it takes.
type Box struct {
	Selection
	Corner        model.Position
	Width, Height float64
}

// Move shifts nodes and notes. A node with no position stays without one.
func Move(doc *model.Document, place model.Place, chosen Selection, by model.Position) *model.Document {
	return moveBoxes(doc, place, []Box{{Selection: chosen}}, func(int) model.Position { return by })
}

func moveBoxes(doc *model.Document, place model.Place, boxes []Box, by func(box int) model.Position) *model.Document {
	nodes, notes := map[string]model.Position{}, map[int]model.Position{}
	for i, box := range boxes {
		shift := by(i)
		for _, id := range box.Nodes {
			nodes[id] = shift
		}
		for _, index := range box.Notes {
			notes[index] = shift
		}
	}
	return doc.Edit(place, func(b *model.Body) {
		for i, n := range b.Nodes {
			if shift := nodes[n.ID]; shift != (model.Position{}) && n.Position != nil {
				b.Nodes[i] = n.Clone()
				b.Nodes[i].Position = new(shifted(*n.Position, shift))
			}
		}
		for i := range b.Notes {
			b.Notes[i].Position = shifted(b.Notes[i].Position, notes[i])
		}
	})
}

func shifted(at, by model.Position) model.Position {
	return model.Position{X: at.X + by.X, Y: at.Y + by.Y}
}

// Alignment is a way to line boxes up.
type Alignment int

// The alignments. The last two keep the outermost edges, and make the gaps equal.
const (
	AlignLeft Alignment = iota
	AlignCentre
	AlignRight
	AlignTop
	AlignMiddle
	AlignBottom
	DistributeAcross
	DistributeDown
)

// Alignments lists them all, for a menu.
var Alignments = []Alignment{AlignLeft, AlignCentre, AlignRight, AlignTop, AlignMiddle, AlignBottom, DistributeAcross, DistributeDown}

// String is the alignment's label in a menu.
func (a Alignment) String() string {
	return [...]string{
		"Align left edges", "Align centres", "Align right edges", "Align top edges", "Align middles", "Align bottom edges",
		"Distribute across", "Distribute down",
	}[a]
}

// leastGap is the room that is left between boxes.
const leastGap = 20

// span is where a box lies along one axis.
type span struct{ start, length float64 }

func (s span) end() float64 { return s.start + s.length }

func spans(boxes []Box) (across, down []span) {
	for _, box := range boxes {
		across, down = append(across, span{box.Corner.X, box.Width}), append(down, span{box.Corner.Y, box.Height})
	}
	return across, down
}

func extent(spans []span) span {
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range spans {
		low, high = min(low, s.start), max(high, s.end())
	}
	return span{low, high - low}
}

// inOrder returns the indices of spans by where they start.
func inOrder(spans []span) []int {
	order := geom.Count(len(spans))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(spans[a].start, spans[b].start) })
	return order
}

// Align lines boxes up. Those that would then lie on one another move apart along the line.
func Align(doc *model.Document, place model.Place, how Alignment, boxes []Box) *model.Document {
	if len(boxes) < 2 {
		return doc
	}
	across, down := spans(boxes)
	switch {
	case how == DistributeAcross:
		distribute(across)
	case how == DistributeDown:
		distribute(down)
	case how <= AlignRight:
		line(across, down, float64(how-AlignLeft)/2)
	default:
		line(down, across, float64(how-AlignTop)/2)
	}
	return moveBoxes(doc, place, boxes, func(i int) model.Position {
		return model.Position{X: across[i].start - boxes[i].Corner.X, Y: down[i].start - boxes[i].Corner.Y}
	})
}

// line makes the spans meet at a share of their lengths, and parts the others, which lie along that line.
func line(spans, others []span, share float64) {
	whole, free := extent(spans), math.Inf(-1)
	for _, i := range inOrder(others) {
		spans[i].start = whole.start + share*(whole.length-spans[i].length)
		if others[i].start < free {
			others[i].start = free + leastGap
		}
		free = others[i].end()
	}
}

func distribute(spans []span) {
	whole := extent(spans)
	room, next := whole.length, whole.start
	for _, s := range spans {
		room -= s.length
	}
	for _, i := range inOrder(spans) {
		spans[i].start = next
		next = spans[i].end() + max(room/float64(len(spans)-1), leastGap)
	}
}

// AddNote returns the document with a new note, and its index.
func AddNote(doc *model.Document, place model.Place, note model.Note) (*model.Document, int) {
	return doc.Edit(place, func(b *model.Body) { b.Notes = append(b.Notes, note) }), len(doc.At(place).Notes)
}

// ChangeNote applies change to a copy of the note with that index, if there is one.
func ChangeNote(doc *model.Document, place model.Place, index int, change func(*model.Note)) *model.Document {
	if index < 0 || index >= len(doc.At(place).Notes) {
		return doc
	}
	return doc.Edit(place, func(b *model.Body) { change(&b.Notes[index]) })
}

// DeleteNotes removes the notes with those indices. Later ones move up.
func DeleteNotes(doc *model.Document, place model.Place, indices ...int) *model.Document {
	return doc.Edit(place, func(b *model.Body) { _, b.Notes = splitNotes(b, indices) })
}

func splitNotes(b *model.Body, indices []int) (chosen, others []model.Note) {
	for i, note := range b.Notes {
		if slices.Contains(indices, i) {
			chosen = append(chosen, note)
		} else {
			others = append(others, note)
		}
	}
	return chosen, others
}
