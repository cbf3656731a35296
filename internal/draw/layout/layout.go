// Package layout arranges the boxes of a graph from left to right.
//
// Nodes are known by their index, and positions are top left corners. A graph
// may hold cycles, self-loops, repeated edges and isolated nodes. Results are
// deterministic whole numbers, boxes that are placed here overlap nothing, and
// no walk recurses on the depth of the graph.
package layout

import (
	"context"
	"math"
)

// Point is a position, or a width and a height.
type Point struct{ X, Y float64 }

// Edge runs from a producer to a consumer. List a node's incoming edges in the
// order of its inputs, and their producers tend to be stacked in that order.
type Edge struct{ From, To int }

// Graph is what there is to arrange. Edges that name no node are ignored.
type Graph struct {
	Sizes  []Point
	Edges  []Edge
	Groups []Group
}

// The room left between neighbouring nodes.
const (
	ColumnGap = 64
	RowGap    = 36
)

// Links returns the edges that join two different nodes of g.
func (g Graph) Links() []Edge {
	links := make([]Edge, 0, len(g.Edges))
	for _, e := range g.Edges {
		if e.From != e.To && min(e.From, e.To) >= 0 && max(e.From, e.To) < len(g.Sizes) {
			links = append(links, e)
		}
	}
	return links
}

// Layered arranges g in columns, in time close to linear. Parts that are not
// connected are laid out apart and then packed, with isolated nodes last.
func Layered(g Graph) []Point {
	positions, _ := LayeredContext(context.Background(), g)
	return positions
}

// LayeredContext is Layered for a caller who may give up. Its only error is that of ctx.
func LayeredContext(ctx context.Context, g Graph) ([]Point, error) {
	d := newDAG(g)
	column := d.columns()
	positions := make([]Point, len(g.Sizes))
	var parts, isolated []block
	for _, nodes := range d.components() {
		if len(nodes) == 1 {
			isolated = append(isolated, block{nodes, g.Sizes[nodes[0]]})
			continue
		}
		parts = append(parts, block{nodes, arrange(ctx, d, nodes, column, g.Sizes, positions)})
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pack(parts, isolated, positions)
	SeparateGroups(g, positions)
	return positions, nil
}

// block is a set of nodes that have been placed relative to the origin.
type block struct {
	nodes []int
	size  Point
}

// pack moves blocks onto shelves that together are about the shape of a
// screen. The isolated nodes start a shelf of their own.
func pack(parts, isolated []block, positions []Point) {
	groups := [][]block{parts, isolated}
	var area, width float64
	for _, group := range groups {
		for _, b := range group {
			area += (b.size.X + ColumnGap) * (b.size.Y + RowGap)
			width = max(width, b.size.X)
		}
	}
	width = max(width, math.Sqrt(area*16/9))
	next := 0.0
	for _, group := range groups {
		at := Point{0, next}
		for _, b := range group {
			if at.X > 0 && at.X+b.size.X > width {
				at = Point{0, next}
			}
			for _, n := range b.nodes {
				positions[n].X += at.X
				positions[n].Y += at.Y
			}
			at.X += math.Ceil(b.size.X) + ColumnGap
			next = max(next, at.Y+math.Ceil(b.size.Y)+RowGap)
		}
	}
}
