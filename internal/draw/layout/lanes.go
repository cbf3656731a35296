package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const (
	// laneClearance is the least room between a lane and a box. It leaves a lane between any two rows.
	laneClearance = 10
	laneSpacing   = 5
	laneTracks    = 7
	leafBoxes     = 32
)

// Lanes finds level runs that pass no box. Since an arranged graph has nothing
// between its columns, a wire that turns there and follows a lane meets no node.
// The boxes must be equally wide. It is not safe for concurrent use.
type Lanes struct {
	boxes []Box // from left to right
	// taken has the heights that a run of boxes takes, worked out when first asked for.
	taken map[[2]int]bands
	lists []bands
}

// NewLanes keeps boxes, and sorts them.
func NewLanes(boxes []Box) *Lanes {
	slices.SortFunc(boxes, func(a, b Box) int { return cmp.Compare(a.Pos.X, b.Pos.X) })
	return &Lanes{boxes: boxes, taken: map[[2]int]bands{}}
}

func (l *Lanes) between(left, right float64) (from, to int) {
	from = sort.Search(len(l.boxes), func(i int) bool { return l.boxes[i].Pos.X+l.boxes[i].Size.X > left })
	to = sort.Search(len(l.boxes), func(i int) bool { return l.boxes[i].Pos.X >= right })
	return from, max(from, to)
}

// Between returns the boxes that lie at least partly between two values of x.
func (l *Lanes) Between(left, right float64) []Box {
	from, to := l.between(left, right)
	return l.boxes[from:to]
}

// Find returns the height of a lane between two points that is the least out
// of the way. Where there is room, different tracks get different heights.
func (l *Lanes) Find(a, b Point, track int) float64 {
	from, to := l.between(a.X, b.X)
	l.lists = l.lists[:0]
	// Cover the range with the runs of a binary tree, which many wires share.
	for from < to {
		size := 1
		for from%(2*size) == 0 && from+2*size <= to {
			size *= 2
		}
		l.lists, from = append(l.lists, l.run(from, size)), from+size
	}
	slices.SortFunc(l.lists, func(p, q bands) int { return cmp.Compare(len(q), len(p)) })
	free := func(y float64) bool {
		return !slices.ContainsFunc(l.lists, func(list bands) bool {
			k := list.after(y)
			return k < len(list) && list[k].top < y
		})
	}
	if free(a.Y) {
		return a.Y
	}
	if free(b.Y) {
		return b.Y
	}
	detour := func(y float64) float64 { return math.Abs(y-a.Y) + math.Abs(y-b.Y) }
	middle := (a.Y + b.Y) / 2
	lane, step := clearOf(l.lists, middle, 0, true), float64(laneSpacing)
	if above := clearOf(l.lists, middle, 0, false); detour(above) < detour(lane) {
		lane, step = above, -step
	}
	for tracks := laneTracks; tracks > 0; tracks /= 2 {
		if y := lane + step*float64(1+track%tracks); free(y) {
			return y
		}
	}
	return lane
}

func (l *Lanes) run(from, size int) bands {
	taken, known := l.taken[[2]int{from, size}]
	if known {
		return taken
	}
	if size > leafBoxes {
		taken = slices.Concat(l.run(from, size/2), l.run(from+size/2, size/2))
	} else {
		for _, box := range l.boxes[from : from+size] {
			taken = append(taken, band{box.Pos.Y - laneClearance, box.Pos.Y + box.Size.Y + laneClearance})
		}
	}
	taken = merged(taken)
	l.taken[[2]int{from, size}] = taken
	return taken
}
