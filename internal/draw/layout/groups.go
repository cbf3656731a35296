package layout

import (
	"cmp"
	"math"
	"slices"
)

// The room that a group's frame takes above and below what it holds. At the sides it fits between the columns.
const (
	FrameTop    = 34
	FrameBottom = 14
)

// Group is a set of nodes with a frame round it.
type Group struct {
	// Parent is the index of the group that holds it, which comes earlier, or -1.
	Parent int
	// Nodes leaves out those of the groups within.
	Nodes []int
}

// item is a node or a frame, as the group round it sees it.
type item struct {
	node, group int // one of them is -1
	first, last int // columns
	band
}

// SeparateGroups moves nodes that stand in columns up and down, so that no
// frame meets another, or a node that is not its own.
func SeparateGroups(g Graph, positions []Point) {
	if len(g.Groups) == 0 || len(positions) == 0 {
		return
	}
	xs := make([]float64, len(positions))
	for n, at := range positions {
		xs[n] = at.X
	}
	slices.Sort(xs)
	xs = slices.Compact(xs)
	// The top level is the last of these.
	top := len(g.Groups)
	items, grouped := make([][]item, top+1), make([]bool, len(positions))
	add := func(group, n int) {
		first, _ := slices.BinarySearch(xs, positions[n].X)
		end, _ := slices.BinarySearch(xs, positions[n].X+g.Sizes[n].X)
		items[group] = append(items[group], item{n, -1, first, max(end-1, first), band{positions[n].Y, positions[n].Y + g.Sizes[n].Y}})
	}
	for i, group := range g.Groups {
		for _, n := range group.Nodes {
			add(i, n)
			grouped[n] = true
		}
	}
	for n := range positions {
		if !grouped[n] {
			add(top, n)
		}
	}

	columns, shifts := make([]bands, len(xs)), make([]float64, top)
	move := func(it item, by float64) {
		if it.node >= 0 {
			positions[it.node].Y += by
		} else {
			shifts[it.group] = by
		}
	}
	for i, group := range slices.Backward(g.Groups) {
		if len(items[i]) > 0 {
			frame, parent := spread(items[i], columns, move), (group.Parent+top+1)%(top+1)
			frame.node, frame.group, frame.band = -1, i, band{frame.top - FrameTop, frame.bottom + FrameBottom}
			items[parent] = append(items[parent], frame)
		}
	}
	spread(items[top], columns, move)
	for i, group := range g.Groups {
		if group.Parent >= 0 {
			shifts[i] += shifts[group.Parent]
		}
		for _, n := range group.Nodes {
			positions[n].Y += shifts[i]
		}
	}
}

// spread gives each item the free place nearest to its own, the widest first, and returns their extent.
// It leaves columns empty, as it found them.
func spread(items []item, columns []bands, move func(item, float64)) item {
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(b.last-b.first, a.last-a.first), cmp.Compare(a.top, b.top))
	})
	all := item{first: math.MaxInt, band: band{math.Inf(1), math.Inf(-1)}}
	for _, it := range items {
		own, height := columns[it.first:it.last+1], it.bottom-it.top+RowGap-1
		y := clearOf(own, it.top, height, true)
		if above := clearOf(own, it.top, height, false); it.top-above < y-it.top {
			y = above
		}
		for c := range own {
			own[c] = own[c].with(band{y, y + height})
		}
		move(it, y-it.top)
		all.first, all.last = min(all.first, it.first), max(all.last, it.last)
		all.band = band{min(all.top, y), max(all.bottom, y+it.bottom-it.top)}
	}
	clear(columns[all.first : all.last+1])
	return all
}
