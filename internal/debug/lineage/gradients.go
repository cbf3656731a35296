package lineage

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
)

// only returns the positions below size that pass a test.
func only(size int, test func(position int) bool) []int {
	return slices.DeleteFunc(geom.Count(size), func(position int) bool { return !test(position) })
}

func splitLike(q query) [][]int {
	index := slices.Clone(q.index)
	for earlier := range q.output {
		index[q.axis()] += q.in(1 + earlier)[q.axis()]
	}
	return [][]int{across(q.in(0), index)}
}

func sliceGradient(q query) [][]int {
	ranges, _ := geom.Slice(q, q.shape)
	return [][]int{one(q.in(0), func(axis int) int {
		if reach := q.index[axis] - ranges[axis].Start; reach%ranges[axis].Step == 0 {
			return reach / ranges[axis].Step
		}
		return -1
	})}
}

func repeatGradient(q query) [][]int {
	extra := len(q.in(0)) - len(q.shape)
	return [][]int{box(q.in(0), func(axis int) []int {
		return only(q.in(0)[axis], func(position int) bool { return axis < extra || position%q.shape[axis-extra] == q.index[axis-extra] })
	})}
}

func gatherGradient(q query) [][]int {
	gradients, choosers := addedEntries(q, 0)
	return [][]int{gradients, choosers}
}

func indexAdd(q query) [][]int {
	updates, choosers := addedEntries(q, 2)
	return [][]int{{q.offset}, choosers, updates}
}

// addedEntries returns the elements of an input that the indices send to the one asked about, and those indices.
func addedEntries(q query, input int) (entries, choosers []int) {
	axis, _ := geom.Axis(q.Int("axis"), len(q.shape))
	choosers = only(q.in(1).Size(), func(at int) bool { return q.chosen(at, q.shape[axis]) == q.index[axis] })
	for _, at := range choosers {
		entries = append(entries, across(q.in(input), slices.Concat(q.index[:axis], q.in(1).Index(at), q.index[axis+1:]))...)
	}
	return entries, choosers
}

func filterGradient(q query) [][]int {
	w, _ := geom.NewWindow(q, q.shape[2:], nil)
	places, pixels := make([][]int, len(w.Size)), make([][]int, len(w.Size))
	for axis, size := range w.Size {
		tap := q.index[axis+2]
		if q.Bool("flip") {
			tap = size - 1 - tap
		}
		for place := range q.in(0)[axis+2] {
			if pixel := pixelUnder(w, axis, place, tap); pixel >= 0 && pixel < q.in(1)[axis+2] {
				places[axis], pixels[axis] = append(places[axis], place), append(pixels[axis], pixel)
			}
		}
	}
	batch, group := geom.Count(q.in(0)[0]), q.index[0]/(q.shape[0]/q.Int("groups"))
	return [][]int{planes(q.in(0), batch, q.index[:1], places), planes(q.in(1), batch, []int{group*q.shape[1] + q.index[1]}, pixels)}
}

// avgpoolGradient names each window that holds the element.
func avgpoolGradient(q query) [][]int {
	w, _ := geom.PoolWindow(q, q.shape)
	return [][]int{box(q.in(0), func(axis int) []int {
		if axis < 2 {
			return q.index[axis : axis+1]
		}
		return only(q.in(0)[axis], func(place int) bool {
			return pixelUnder(w, axis-2, place, 0) <= q.index[axis] && q.index[axis] < pixelUnder(w, axis-2, place, w.Size[axis-2])
		})
	})}
}

func maxpoolGradient(q query) [][]int {
	return [][]int{slices.DeleteFunc(avgpoolGradient(q)[0], func(window int) bool { return q.winner(q.in(0).Index(window)) != q.offset })}
}

func maxpoolSelect(q query) [][]int { return [][]int{{q.winner(q.index)}} }

// winner returns where the second input is first greatest in the window at a place. As in the kernels, a NaN wins.
func (q query) winner(place []int) int {
	x, offsets := q.data[1], q.pooled(q.in(1), place)
	found := offsets[0]
	for _, at := range offsets {
		if x.Float(at) > x.Float(found) || math.IsNaN(x.Float(at)) {
			found = at
		}
	}
	return found
}
