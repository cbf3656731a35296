package render

import (
	"math"
	"slices"
)

// Part is a kind of thing that can be pointed at.
type Part uint8

// The parts of a scene.
const (
	Nothing Part = iota
	Body
	InputPort
	OutputPort
	Corner // where the breakpoint's dot goes
	NumberField
	FixButton // the Index-th in the node's callout
	OnWire    // the Port is the input at which the wire ends
	NoteBody
	NoteGrip // the corner that resizes a note
	GroupTitle
	GroupFold // the mark before a group's title
)

// Hit says what lies under a point. Node is the ID of a node, a note or a group.
type Hit struct {
	Part Part
	Port
}

// Hit returns the topmost thing at a world position, wires aside. Ports reach
// well beyond their dots, and cannot be hit when they are too small to draw.
func (s *Scene) Hit(at Point, zoom float64) (hit Hit) {
	here := Rect{at, at}
	if detailAt(zoom) == everything {
		s.boxes.each(here.grown(calloutReach), func(i int) {
			if n := s.node(i); n.hasCallout() {
				for k, button := range s.callout(i).buttons {
					if button.place.Contains(at) {
						hit = Hit{FixButton, Port{n.ID, k}}
					}
				}
			}
		})
		if hit.Part != Nothing {
			return hit
		}
	}
	s.boxes.each(here.grown(portReach(zoom)), func(i int) {
		if part, index := s.partAt(i, at, zoom); part != Nothing {
			hit = Hit{part, Port{s.Outlines[i].ID, index}}
		}
	})
	if hit.Part != Nothing {
		return hit
	}
	for _, note := range slices.Backward(s.Notes) {
		if box := note.Box(); box.Max.Sub(at).Len() <= gripSize && detailAt(zoom) > blocks {
			return Hit{NoteGrip, Port{Node: note.ID}}
		} else if box.Contains(at) {
			return Hit{NoteBody, Port{Node: note.ID}}
		}
	}
	for i, frame := range slices.Backward(s.frames) {
		if title := titleBar(frame); title.Contains(at) {
			if at.X < title.Min.X+titleHeight {
				return Hit{GroupFold, Port{s.Groups[i].ID, i}}
			}
			return Hit{GroupTitle, Port{s.Groups[i].ID, i}}
		}
	}
	return Hit{}
}

func portReach(zoom float64) float64 { return max(13, 8/zoom) }

func (s *Scene) partAt(i int, at Point, zoom float64) (Part, int) {
	box, n := s.boxes.rects[i], &s.Outlines[i]
	if detailAt(zoom) > blocks {
		if at.Sub(box.Min).Len() <= max(9, 5/zoom) {
			return Corner, 0
		}
		if detailAt(zoom) == everything && numberField(box).Contains(at) && s.node(i).Number != nil {
			return NumberField, 0
		}
		if row, ok := portNear(at, inputPos(box, 0), n.Inputs, portReach(zoom)); ok {
			return InputPort, row
		}
		if row, ok := portNear(at, outputPos(box, 0), n.Outputs, portReach(zoom)); ok {
			return OutputPort, row
		}
	}
	if box.grown(1 / zoom).Contains(at) {
		return Body, 0
	}
	return Nothing, 0
}

// portNear returns the nearest in a column of count ports, if it is in reach.
func portNear(at, first Point, count int, reach float64) (int, bool) {
	if count == 0 {
		return 0, false
	}
	offset := at.Sub(first)
	row := clamp(math.Round(offset.Y/portPitch), 0, float64(count-1))
	return int(row), math.Abs(offset.X) <= reach && math.Abs(offset.Y-row*portPitch) <= reach
}

// WireAt returns the wire that passes closest to a world position, if any is
// within a few screen units.
func (s *Scene) WireAt(at Point, zoom float64) (Wire, bool) {
	return s.WireThrough(Rect{at, at}.grown(7/zoom), zoom)
}

// WireThrough returns, of the wires that cross a world rectangle, the one that passes closest to its middle.
func (s *Scene) WireThrough(area Rect, zoom float64) (wire Wire, found bool) {
	least, at := math.Inf(1), area.Centre()
	var line []Point
	s.spans.each(area, func(k int) {
		r := s.routeAt(k, zoom)
		if !r.meets(area) {
			return
		}
		if line = r.flatten(line[:0], zoom); lengthWithin(line, area) == 0 {
			return
		}
		for i := 1; i < len(line); i++ {
			if d := distanceToSegment(at, line[i-1], line[i]); d < least {
				least, wire, found = d, s.wire(s.Links[k]), true
			}
		}
	})
	return wire, found
}

// routeAt spares a large graph the search for lanes while it is seen from afar.
func (s *structure) routeAt(k int, zoom float64) route {
	const alwaysRouted = 5000
	if detailAt(zoom) == blocks && len(s.Links) > alwaysRouted {
		return s.Links[k].direct(s.boxes.rects)
	}
	return s.route(k)
}

// Touching returns the ids of the nodes that overlap a world rectangle, and of the notes.
func (s *Scene) Touching(area Rect) (ids []string) {
	s.boxes.each(area, func(i int) { ids = append(ids, s.Outlines[i].ID) })
	for _, note := range s.Notes {
		if note.Box().overlaps(area) {
			ids = append(ids, note.ID)
		}
	}
	return ids
}

func distanceToSegment(p, a, b Point) float64 {
	along, offset := b.Sub(a), p.Sub(a)
	share := clamp(offset.dot(along)/max(along.dot(along), 1e-12), 0, 1)
	return offset.Sub(along.Mul(share)).Len()
}
