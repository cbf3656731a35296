package layout

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
)

// Part returns the graph of the chosen nodes alone, and the index in g of each.
func (g Graph) Part(chosen []bool) (part Graph, nodes []int) {
	index := make([]int, len(g.Sizes))
	for n, size := range g.Sizes {
		if chosen[n] {
			index[n], nodes, part.Sizes = len(nodes), append(nodes, n), append(part.Sizes, size)
		}
	}
	for _, e := range g.Links() {
		if chosen[e.From] && chosen[e.To] {
			part.Edges = append(part.Edges, Edge{index[e.From], index[e.To]})
		}
	}
	for _, group := range g.Groups {
		kept := Group{Parent: group.Parent}
		for _, n := range group.Nodes {
			if chosen[n] {
				kept.Nodes = append(kept.Nodes, index[n])
			}
		}
		part.Groups = append(part.Groups, kept)
	}
	return part, nodes
}

// Drawing is a graph whose nodes have positions. Its methods change Positions.
type Drawing struct {
	Graph
	Positions []Point
	// Fixed is whatever else must not be covered.
	Fixed []Box
}

// Bounds returns the box round the chosen nodes, of which there must be one.
func (d Drawing) Bounds(chosen []bool) Box {
	low, high := Point{math.Inf(1), math.Inf(1)}, Point{math.Inf(-1), math.Inf(-1)}
	for n, at := range d.Positions {
		if chosen[n] {
			low, high = Point{min(low.X, at.X), min(low.Y, at.Y)}, Point{max(high.X, at.X+d.Sizes[n].X), max(high.Y, at.Y+d.Sizes[n].Y)}
		}
	}
	return Box{low, Point{high.X - low.X, high.Y - low.Y}}
}

// MoveTo moves the chosen nodes together, so that their top left corner is at a point.
func (d Drawing) MoveTo(chosen []bool, corner Point) {
	from := d.Bounds(chosen).Pos
	for n, at := range d.Positions {
		if chosen[n] {
			d.Positions[n] = Point{at.X - from.X + corner.X, at.Y - from.Y + corner.Y}
		}
	}
}

// Settle moves the chosen nodes together to the nearest place where they cover nothing.
func (d Drawing) Settle(chosen []bool) {
	d.settle(chosen, clearance, func(n int) bool { return !chosen[n] })
}

// settle leaves at least gap to the left and right.
func (d Drawing) settle(chosen []bool, gap float64, inTheWay func(n int) bool) {
	others := slices.Clone(d.Fixed)
	for n, at := range d.Positions {
		if inTheWay(n) {
			others = append(others, Box{at, d.Sizes[n]})
		}
	}
	block, above, beside := d.Bounds(chosen), 0.0, gap-clearance
	block.Pos.X, block.Size.X = block.Pos.X-beside, block.Size.X+2*beside
	framed := func(g Group) bool {
		return len(g.Nodes) > 0 && !slices.ContainsFunc(g.Nodes, func(n int) bool { return !chosen[n] })
	}
	if slices.ContainsFunc(d.Groups, framed) {
		above = FrameTop
		block.Pos.Y, block.Size.Y = block.Pos.Y-above, block.Size.Y+above+FrameBottom
	}
	corner := Nudge(block, others)
	d.MoveTo(chosen, Point{corner.X + beside, corner.Y + above})
}

// MakeRoom is Settle, except that what lies further right gives way, by whole columns.
func (d Drawing) MakeRoom(chosen []bool) {
	first := slices.Index(chosen, true)
	pitch, edge := d.Sizes[first].X+ColumnGap, d.Bounds(chosen).Pos.X
	gives := func(n int) bool { return !chosen[n] && d.Positions[n].X > edge }
	d.settle(chosen, clearance, func(n int) bool { return !chosen[n] && !gives(n) })
	block, nearest, crowded := d.Bounds(chosen), math.Inf(1), false
	for n, at := range d.Positions {
		if gives(n) {
			nearest, crowded = min(nearest, at.X), crowded || block.Near(Box{at, d.Sizes[n]}, clearance)
		}
	}
	if !crowded {
		return
	}
	by := pitch * math.Ceil((block.Pos.X+block.Size.X+ColumnGap-nearest)/pitch)
	for n := range d.Positions {
		if gives(n) {
			d.Positions[n].X += by
		}
	}
}

// CloseUp follows the shrinking of a node whose last column began at edge. What lies
// beyond moves left by whole columns, as far as the other nodes and the fixed boxes allow.
func (d Drawing) CloseUp(shrunk int, edge float64) {
	pitch, end, nearest := d.Sizes[shrunk].X+ColumnGap, math.Inf(-1), math.Inf(1)
	moves := func(n int) bool { return n != shrunk && d.Positions[n].X > edge }
	for n, at := range d.Positions {
		if moves(n) {
			nearest = min(nearest, at.X)
		} else {
			end = max(end, at.X+d.Sizes[n].X)
		}
	}
	by := pitch * math.Floor(min(nearest-ColumnGap-end, edge-d.Positions[shrunk].X)/pitch)
	for n, at := range d.Positions {
		covers := func(fixed Box) bool { return fixed.Near(Box{Point{at.X - by, at.Y}, d.Sizes[n]}, 0) }
		if by <= 0 || moves(n) && slices.ContainsFunc(d.Fixed, covers) {
			return
		}
	}
	for n := range d.Positions {
		if moves(n) {
			d.Positions[n].X -= by
		}
	}
}

// Crowded reports whether any of the chosen nodes lies on another of them, or else on one that is not chosen.
func (d Drawing) Crowded(chosen []bool) (among, others bool) {
	order := geom.Count(len(d.Positions))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(d.Positions[a].X, d.Positions[b].X) })
	for i, a := range order {
		for _, b := range order[i+1:] {
			if d.Positions[b].X >= d.Positions[a].X+d.Sizes[a].X {
				break
			}
			if (chosen[a] || chosen[b]) && (Box{d.Positions[a], d.Sizes[a]}).Near(Box{d.Positions[b], d.Sizes[b]}, 0) {
				if chosen[a] && chosen[b] {
					return true, others
				}
				others = true
			}
		}
	}
	return false, others
}

// Near reports whether two boxes are less than gap apart.
func (a Box) Near(b Box, gap float64) bool {
	return a.Pos.X < b.Pos.X+b.Size.X+gap && b.Pos.X < a.Pos.X+a.Size.X+gap &&
		a.Pos.Y < b.Pos.Y+b.Size.Y+gap && b.Pos.Y < a.Pos.Y+a.Size.Y+gap
}

// Rearrange lays the chosen nodes out afresh, with their top left corner at a point.
func (d Drawing) Rearrange(chosen []bool, corner Point) {
	part, nodes := d.Part(chosen)
	for i, at := range Layered(part) {
		d.Positions[nodes[i]] = at
	}
	d.MoveTo(chosen, corner)
}

// Add gives the fresh nodes positions, as a tidy block that covers nothing:
// after the last node that feeds it, or before the first that it feeds, or else below everything.
func (d Drawing) Add(fresh []bool) {
	after, before := Point{X: math.Inf(-1)}, Point{X: math.Inf(1)}
	for _, e := range d.Links() {
		from, to := d.Positions[e.From], d.Positions[e.To]
		if end := from.X + d.Sizes[e.From].X + ColumnGap; fresh[e.To] && !fresh[e.From] && end > after.X {
			after = Point{end, from.Y}
		}
		if fresh[e.From] && !fresh[e.To] && to.X < before.X {
			before = to
		}
	}
	copy(d.Positions, Place(d.Graph, d.Positions, fresh))
	if !math.IsInf(after.X, 0) {
		d.MoveTo(fresh, after)
	} else if !math.IsInf(before.X, 0) {
		d.MoveTo(fresh, Point{before.X - ColumnGap - d.Bounds(fresh).Size.X, before.Y})
	}
	d.settle(fresh, ColumnGap, func(n int) bool { return !fresh[n] }) // wires turn in that gap
}
