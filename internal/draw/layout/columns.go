package layout

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// An edge that spans more columns than this gets no lane and no say in the
	// order, which is what keeps the work linear.
	longestLane = 8
	laneHeight  = 40 // a wire runs about this far below the tops of its nodes
	sweeps      = 4
	lane        = -1 // in place of a node's index
)

// slot is a place in a column: a node, or the lane of an edge that passes through.
type slot struct {
	node, column int
	size         Point
	left, right  []int // neighbouring slots
	rank, y      float64
}

// grid is one connected part of a graph, in columns.
type grid struct {
	slots   []slot
	columns [][]int
}

// arrange positions the nodes of one connected part, and returns its size.
func arrange(ctx context.Context, d *dag, nodes, column []int, sizes, positions []Point) (size Point) {
	g := newGrid(d, nodes, column, sizes)
	for _, stage := range []func(){g.order, g.align} {
		if ctx.Err() != nil {
			return size
		}
		stage()
	}
	top := math.Inf(1)
	for _, s := range g.slots[:len(nodes)] {
		top = min(top, s.y)
	}
	x := 0.0
	for _, members := range g.columns {
		for _, i := range members {
			if s := g.slots[i]; s.node != lane {
				positions[s.node] = Point{x, math.Round(s.y - top)}
				size = Point{max(size.X, x+s.size.X), max(size.Y, positions[s.node].Y+s.size.Y)}
			}
		}
		x = math.Ceil(size.X) + ColumnGap
	}
	return size
}

func newGrid(d *dag, nodes, column []int, sizes []Point) *grid {
	g := &grid{}
	first, last := math.MaxInt, 0
	for _, n := range nodes {
		first, last = min(first, column[n]), max(last, column[n])
	}
	g.columns = make([][]int, last-first+1)
	for _, n := range nodes {
		g.slots = append(g.slots, slot{node: n, column: column[n] - first, size: sizes[n]})
	}
	for to, n := range nodes {
		for _, producer := range d.in[n] {
			if column[n]-column[producer] <= longestLane {
				from, _ := slices.BinarySearch(nodes, producer)
				g.connect(from, to)
			}
		}
	}
	return g
}

// connect joins two slots through a lane in each column between them.
func (g *grid) connect(from, to int) {
	for from != to {
		next := to
		if column := g.slots[from].column + 1; column < g.slots[to].column {
			next, g.slots = len(g.slots), append(g.slots, slot{node: lane, column: column, size: Point{Y: laneHeight}})
		}
		g.slots[from].right = append(g.slots[from].right, next)
		g.slots[next].left = append(g.slots[next].left, from)
		from = next
	}
}

// order fills the columns by walking back from the sinks, which draws a tree
// without crossings, and then sorts each slot towards the barycentre of its
// neighbours.
func (g *grid) order() {
	producers := make([][]int, len(g.slots))
	for i := range g.slots {
		producers[i] = g.slots[i].left
	}
	seen := make([]bool, len(g.slots))
	for sink := range g.slots {
		if len(g.slots[sink].right) > 0 {
			continue
		}
		for _, i := range postorder(nil, sink, producers, seen) {
			s := &g.slots[i]
			s.rank = float64(len(g.columns[s.column]))
			g.columns[s.column] = append(g.columns[s.column], i)
		}
	}
	for range sweeps {
		for _, members := range g.columns {
			g.sortColumn(members, func(s *slot) []int { return s.left })
		}
		for _, members := range slices.Backward(g.columns) {
			g.sortColumn(members, func(s *slot) []int { return s.right })
		}
	}
}

// sortColumn leaves slots that have no neighbours on that side where they are.
func (g *grid) sortColumn(members []int, neighbours func(*slot) []int) {
	var movable []int
	for _, i := range members {
		s := &g.slots[i]
		if others := neighbours(s); len(others) > 0 {
			sum := 0.0
			for _, other := range others {
				sum += g.slots[other].rank
			}
			s.rank, movable = sum/float64(len(others)), append(movable, i)
		}
	}
	slices.SortStableFunc(movable, func(a, b int) int { return cmp.Compare(g.slots[a].rank, g.slots[b].rank) })
	for place, i := range members {
		if len(neighbours(&g.slots[i])) > 0 {
			members[place], movable = movable[0], movable[1:]
		}
		g.slots[members[place]].rank = float64(place)
	}
}
