package render

import "math"

// Part is a part of a node.
type Part uint8

// The parts of a node.
const (
	Nothing Part = iota
	Body
	InputPort
	OutputPort
	Corner // where the breakpoint's dot goes
)

// Hit says what lies under a point. Index has meaning only for a port.
type Hit struct {
	Part Part
	Port
}

// Hit returns the part of the topmost node at a world position. Ports reach
// well beyond their dots, and cannot be hit when they are too small to draw.
func (s *Scene) Hit(at Point, zoom float64) Hit {
	portReach, cornerReach := max(13, 8/zoom), max(9, 5/zoom)
	for i := len(s.nodes) - 1; i >= 0; i-- {
		box, n := s.boxes[i], &s.nodes[i]
		if !box.grown(portReach).Contains(at) {
			continue
		}
		if detailAt(zoom) > blocks {
			if at.Sub(box.Min).Len() <= cornerReach {
				return Hit{Corner, Port{Node: n.ID}}
			}
			if row, ok := portNear(at, inputPos(box, 0), len(n.Inputs), portReach); ok {
				return Hit{InputPort, Port{n.ID, row}}
			}
			if row, ok := portNear(at, outputPos(box, 0), len(n.Outputs), portReach); ok {
				return Hit{OutputPort, Port{n.ID, row}}
			}
		}
		if box.grown(1 / zoom).Contains(at) {
			return Hit{Body, Port{Node: n.ID}}
		}
	}
	return Hit{}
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
func (s *Scene) WireAt(at Point, zoom float64) (wire Wire, found bool) {
	least := 7 / zoom
	var line []Point
	for _, l := range s.links {
		r := l.route(s.boxes)
		if !r.bounds().grown(least).Contains(at) {
			continue
		}
		line = r.flatten(line[:0], zoom)
		for i := 1; i < len(line); i++ {
			if d := distanceToSegment(at, line[i-1], line[i]); d < least {
				least, wire, found = d, s.wire(l), true
			}
		}
	}
	return wire, found
}

// Touching returns the ids of the nodes that overlap a world rectangle.
func (s *Scene) Touching(area Rect) []string {
	var ids []string
	for i, box := range s.boxes {
		if box.overlaps(area) {
			ids = append(ids, s.nodes[i].ID)
		}
	}
	return ids
}

func distanceToSegment(p, a, b Point) float64 {
	along, offset := b.Sub(a), p.Sub(a)
	share := clamp(offset.dot(along)/max(along.dot(along), 1e-12), 0, 1)
	return offset.Sub(along.Mul(share)).Len()
}
