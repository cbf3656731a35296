package tensorfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// likeness is how much a row looks like a header.
type likeness int

const (
	unlike likeness = iota
	possible
	likely
	certain
)

// findHeader decides whether the first row that looks like values is a header, as 0,1,2 and 2020,2021 may be.
func (t *table) findHeader() error {
	first, above := t.rows[0], t.header
	// A title is narrower than the table, though R and pandas may leave out the index's name. Between blanks, it may be wider.
	named := above.right >= max(first.right, 1) || above.right == first.right-1 && above.right > 1
	mayBeTitle := !named || t.delimiter == blanks && above.right > first.right
	if mayBeTitle && len(t.rows) > 1 && t.given.Header != "no" {
		switch like := t.likenessToHeader(); {
		case like == certain || t.given.Header == "yes" && (like > unlike || !named):
			if t.header, t.rows = first, t.rows[1:]; above.line != 0 {
				t.log.skipped("title or units", above)
			}
		case like > unlike:
			return &Question{Option: HeaderOption, Doubt: first.String() + ", looks like names of columns", presumed: like == likely,
				Answers: [2]Answer{{"yes", "a header"}, {"no", "a row of data"}}}
		}
	}
	if t.header.line != 0 {
		t.log.skipped("header", t.header)
	}
	return nil
}

func (t *table) likenessToHeader() likeness {
	const sampled = 100
	first, below := t.rows[0], t.rows[1:min(len(t.rows), sampled)]
	cells, from := first.cells[:first.right], min(first.left, below[0].left)
	if t.delimiter == blanks && len(below[0].cells) == len(cells)+1 && countsFromZero(cells) {
		return certain // a printed data frame
	}
	if corner := first.at(from); from < len(cells) && !isNumeric(corner) {
		// The corner may stand above an index.
		labelled, counted, numbered := isLabels(below, from), isCounter(below, from), countsFromZero(cells[from+1:])
		switch {
		case corner == "" && labelled, !labelled && numbered && (len(cells) > from+2 || counted):
			return certain
		case corner == "" && (numbered || counted && len(below) > 1):
			return possible // or a missing value
		case corner == "" || labelled:
			from++
		}
	}
	var names, values []float64
	for column := from; column < len(cells); column++ {
		if v := parseCell(cells[column], 0); v.kind == wholeCell || v.kind == realCell {
			names = append(names, v.real)
		} else if v.kind == textCell && !isNumeric(cells[column]) && isNumeric(below[0].at(column)) {
			return possible // or a mistyped number
		}
	}
	fractions, pointZero := 0, false
	for c := range block(below, from, len(cells)) {
		v := parseCell(c.text, 0)
		if v.kind == realCell {
			fractions, pointZero = fractions+1, pointZero || strings.HasSuffix(c.text, ".0")
		}
		if v.isNumber() && !math.IsNaN(v.real) {
			values = append(values, v.real)
		}
	}
	switch {
	case len(names) == 0 || len(names) < len(cells)-from:
	case countsFromZero(cells[from:]):
		// This is how pandas heads columns that have no names. It writes a whole float as 2.0, so its data would not begin thus.
		if fractions >= len(below)*len(names) && (len(names) > 2 || pointZero) {
			return likely
		}
		return possible
	case len(values) > 0 && standsOut(names, values, !strings.ContainsAny(strings.Join(cells[from:], ""), ".,eE")):
		return possible
	}
	return unlike
}

// standsOut goes by what sets numbers that name columns apart from the values below: they are in order,
// and are years, or whole above fractions, or evenly spaced, or far greater, as wavelengths are.
func standsOut(names, values []float64, whole bool) bool {
	const firstYear, lastYear, far = 1800, 2100, 10
	n := len(names)
	rising, falling, even := true, true, n > 2
	for i := 1; i < n; i++ {
		step := names[i] - names[i-1]
		rising, falling, even = rising && step > 0, falling && step < 0, even && step == names[1]-names[0]
	}
	areYears := func(xs []float64) bool { return slices.Min(xs) >= firstYear && slices.Max(xs) <= lastYear }
	if whole && (rising || falling) && areYears(names) && !areYears(values) {
		return true
	}
	wholes := len(slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x != math.Trunc(x) }))
	manyRows, countsOn := len(values) >= 2*n, n > 1 && values[0] == 2*names[n-1]-names[n-2]
	return n > 1 && rising && names[0] >= 0 && (whole && (wholes == 0 || manyRows && (2*wholes < len(values) || even && !countsOn)) ||
		manyRows && names[0] > far*max(slices.Max(values), -slices.Min(values)))
}

func countsFromZero(cells []string) bool {
	for i, c := range cells {
		if c != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) > 0
}
