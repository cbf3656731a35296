package layout

import (
	"cmp"
	"slices"
	"sort"
)

// band is an open interval of heights.
type band struct{ top, bottom float64 }

// bands are the heights that are taken: in order, and apart from each other.
type bands []band

// merged sorts any bands, in place, and joins those that overlap.
func merged(all []band) bands {
	slices.SortFunc(all, func(a, b band) int { return cmp.Compare(a.top, b.top) })
	joined := all[:0]
	for _, b := range all {
		if last := len(joined) - 1; last >= 0 && b.top < joined[last].bottom {
			joined[last].bottom = max(joined[last].bottom, b.bottom)
		} else {
			joined = append(joined, b)
		}
	}
	return joined
}

// after returns the index of the first band that ends below y.
func (b bands) after(y float64) int {
	return sort.Search(len(b), func(i int) bool { return b[i].bottom > y })
}

// with takes heights that are free. Bands less than RowGap apart become one, which keeps a full column short.
func (b bands) with(taken band) bands {
	from := b.after(taken.top - RowGap)
	to := from
	for ; to < len(b) && b[to].top < taken.bottom+RowGap; to++ {
		taken = band{min(taken.top, b[to].top), max(taken.bottom, b[to].bottom)}
	}
	return slices.Replace(b, from, to, taken)
}

// clearOf returns the first top, going up or down from y, at which something of that height meets none of the lists.
func clearOf(lists []bands, y, height float64, down bool) float64 {
	for i, passed := 0, 0; passed < len(lists); i = (i + 1) % len(lists) {
		list := lists[i]
		passed++
		for k := list.after(y); k < len(list) && list[k].top < y+height; k = list.after(y) {
			if passed = 1; down {
				y = list[k].bottom
			} else if above := list[k].top - height; above < y {
				y = above
			} else {
				break // rounding has left it a hair inside
			}
		}
	}
	return y
}
