package layout

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

// Place returns positions in which the nodes marked fresh form a tidy block
// below the others, and the others stay where they are. Both slices have an
// entry for each node of g.
func Place(g Graph, positions []Point, fresh []bool) []Point {
	corner := Point{math.Inf(1), math.Inf(-1)}
	for n, size := range g.Sizes {
		if !fresh[n] {
			corner = Point{min(corner.X, math.Floor(positions[n].X)), max(corner.Y, math.Ceil(positions[n].Y+size.Y)+2*RowGap)}
		}
	}
	if !slices.Contains(fresh, false) {
		corner = Point{}
	}
	placed := Drawing{Graph: g, Positions: slices.Clone(positions)}
	placed.Rearrange(fresh, corner)
	return placed.Positions
}

// Box is a node's rectangle.
type Box struct{ Pos, Size Point }

// clearance is the least room that Nudge leaves round a box.
const clearance = 16

// mostSpots bounds the search of Nudge.
const mostSpots = 4000

// Nudge returns the position nearest to box's own at which it is clear of all
// the others. Deep in a crowd, it settles for the nearest one straight down.
func Nudge(box Box, others []Box) Point {
	// Each obstacle rules out an open rectangle of positions.
	type zone struct{ left, top, right, bottom float64 }
	zones, widest := make([]zone, len(others)), 0.0
	for i, o := range others {
		zones[i] = zone{
			math.Floor(o.Pos.X - box.Size.X - clearance), math.Floor(o.Pos.Y - box.Size.Y - clearance),
			math.Ceil(o.Pos.X + o.Size.X + clearance), math.Ceil(o.Pos.Y + o.Size.Y + clearance),
		}
		widest = max(widest, zones[i].right-zones[i].left)
	}
	slices.SortStableFunc(zones, func(a, b zone) int { return cmp.Compare(a.left, b.left) })
	blocking := func(p Point) (zone, bool) {
		i, _ := slices.BinarySearchFunc(zones, p.X-widest, func(z zone, x float64) int { return cmp.Compare(z.left, x) })
		for ; i < len(zones) && zones[i].left < p.X; i++ {
			if z := zones[i]; p.X < z.right && z.top < p.Y && p.Y < z.bottom {
				return z, true
			}
		}
		return zone{}, false
	}

	// Try the nearest spot. If it is taken, the ways out of that zone join the queue.
	queue := &spots{wanted: Point{math.Round(box.Pos.X), math.Round(box.Pos.Y)}}
	queued := map[Point]bool{}
	for spot := queue.wanted; ; spot = heap.Pop(queue).(Point) {
		z, taken := blocking(spot)
		if !taken {
			return spot
		}
		if len(queued) > mostSpots {
			spot = queue.wanted
			for z, taken = blocking(spot); taken; z, taken = blocking(spot) {
				spot.Y = z.bottom
			}
			return spot
		}
		for _, exit := range []Point{{spot.X, z.bottom}, {z.right, spot.Y}, {spot.X, z.top}, {z.left, spot.Y}} {
			if !queued[exit] {
				queued[exit] = true
				heap.Push(queue, exit)
			}
		}
	}
}

// spots is a heap of positions, with the nearest to the wanted one on top.
type spots struct {
	wanted Point
	points []Point
}

func (s *spots) distance(i int) float64 {
	return math.Hypot(s.points[i].X-s.wanted.X, s.points[i].Y-s.wanted.Y)
}

func (s *spots) Len() int           { return len(s.points) }
func (s *spots) Less(i, j int) bool { return s.distance(i) < s.distance(j) }
func (s *spots) Swap(i, j int)      { s.points[i], s.points[j] = s.points[j], s.points[i] }
func (s *spots) Push(p any)         { s.points = append(s.points, p.(Point)) }

func (s *spots) Pop() any {
	last := s.points[len(s.points)-1]
	s.points = s.points[:len(s.points)-1]
	return last
}
