package tensorfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// formattedNumber matches a cell such as "$1.50" or "12 %", which is a fault
	// to report and not a heading to skip.
	formattedNumber = regexp.MustCompile(`^[-+(\p{Sc}\s]*\d[\d.,\s]*[%)\p{Sc}]?$`)
	totalLabel      = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt):?$`)
)

// findRows leaves only the rows of values, and the header in t.header.
func (t *table) findRows() error {
	empty := t.dropEmptyRows()
	start, err := t.firstRowOfValues()
	if err != nil {
		return err
	}
	if t.isNumberedHeader(start) {
		start++
	}
	for i, r := range t.rows[:start] {
		t.header = r
		if i == start-1 {
			t.log.add(fmt.Sprintf("skipped the header on line %d, %s", r.line, excerpt(r.text)))
		} else {
			t.log.addOnce("title", func() string { return fmt.Sprintf("skipped the title on line %d, %s", r.line, excerpt(r.text)) })
		}
	}
	t.rows = t.rows[start:]
	t.dropFooter()
	for _, line := range empty {
		if line > t.rows[0].line && line < t.rows[len(t.rows)-1].line {
			t.log.addOnce("empty row", func() string {
				return fmt.Sprintf("skipped line %d, whose cells are all empty; write nan in them to keep it", line)
			})
		}
	}
	return nil
}

// dropEmptyRows removes the rows of bare delimiters and returns their lines. A
// lone "" stays, since that is how pandas writes NaN in a table of one column.
func (t *table) dropEmptyRows() (lines []int) {
	filler := "\" \t" + string(rune(t.delimiter))
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool {
		empty := strings.Trim(r.text, filler) == "" && r.text != `""`
		if empty {
			lines = append(lines, r.line)
		}
		return empty
	})
	return lines
}

// firstRowOfValues finds a row that surely holds data, then takes in the rows
// above that look like it, so that a typo in the first is not taken for a header.
func (t *table) firstRowOfValues() (int, error) {
	anchor := slices.IndexFunc(t.rows, func(r row) bool {
		values, texts := census(t.cells(r))
		return values > 0 && texts == 0
	})
	if anchor < 0 {
		// Every row has a label or a fault, so go by the last that has a number.
		for anchor = len(t.rows) - 1; anchor >= 0 && !slices.ContainsFunc(t.cells(t.rows[anchor]), isNumeric); {
			anchor--
		}
	}
	if anchor < 0 {
		if len(t.rows) == 0 {
			return 0, errors.New("the file is empty but for comments or delimiters")
		}
		last := t.rows[len(t.rows)-1]
		return 0, fmt.Errorf("there is no row of numbers, only text such as %s on line %d; %s", excerpt(last.text), last.line, readable)
	}
	model := t.cells(t.rows[anchor])
	start := anchor
	for above := anchor - 1; above >= 0; above-- {
		if r := t.rows[above]; r.text == `""` || resembles(t.cells(r), model) {
			start = above
		} else if countFunc(t.cells(r), isNumeric) == 0 {
			break
		} else if _, texts := census(model); texts > 0 && len(t.cells(r)) > 1 && t.delimiter != blanks && r.line+1 == t.rows[above+1].line && above > 0 {
			// A ragged row among labelled ones must not hide those above it.
			start = above
		} else {
			break
		}
	}
	return start, nil
}

func isNumeric(cell string) bool { return kindOf(cell).isValue() || formattedNumber.MatchString(cell) }

func countFunc(cells []string, wanted func(string) bool) (count int) {
	for _, cell := range cells {
		if wanted(cell) {
			count++
		}
	}
	return count
}

// resembles reports a row as wide as model, with numbers in at least half as many cells.
func resembles(cells, model []string) bool {
	return len(cells) == len(model) && 2*countFunc(cells, isNumeric) >= countFunc(model, isNumeric)
}

// isNumberedHeader reports whether row at holds the names 0, 1, 2 and so on,
// which pandas gives to columns that have none.
func (t *table) isNumberedHeader(at int) bool {
	if at+1 >= len(t.rows) {
		return false
	}
	r, below := t.rows[at], table{rows: t.rows[at+1:], delimiter: t.delimiter}
	cells, next := t.cells(r), t.cells(below.rows[0])
	_, right := filledSpan(cells)
	if right == 0 {
		return false
	}
	cells = cells[:right]
	if at > 0 && len(t.cells(t.rows[at-1])) == len(next) && !slices.Contains(t.cells(t.rows[at-1])[1:], "") {
		return false // the line above is already a whole header
	}
	switch corner := kindOf(cells[0]); {
	case corner == blankCell:
		// An empty corner heads an index, unless that column is empty throughout.
		return next[0] != "" && (countsFromZero(cells[1:]) || below.isCounter(0) && len(below.rows) > 1 || below.isLabels(0))
	case corner == textCell:
		return countsFromZero(cells[1:]) && (len(cells) > 2 || below.isCounter(0))
	case !countsFromZero(cells):
		return false
	case t.delimiter == blanks && len(next) == len(cells)+1:
		return true
	case len(cells) > 1 && !below.hasWholeNumber():
		t.log.add(fmt.Sprintf("line %d is taken for pandas' column numbers; if it is data, write its 0 as 0.0", r.line))
		return true
	}
	t.log.add(fmt.Sprintf("line %d, %s, is read as data; if it is pandas' column numbers, save with header=False", r.line, excerpt(r.text)))
	return false
}

func countsFromZero(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) > 0
}

func (t *table) hasWholeNumber() bool {
	for _, cells := range t.each() {
		if slices.ContainsFunc(cells, func(cell string) bool { return kindOf(cell) == wholeCell }) {
			return true
		}
	}
	return false
}

// dropFooter removes totals and remarks below the values. Text that could be a
// faulty row, being as wide as the table and attached to it, stays to be reported.
func (t *table) dropFooter() {
	_, width := filledSpan(t.cells(t.rows[0]))
	for len(t.rows) > 1 {
		last, above := t.rows[len(t.rows)-1], t.rows[len(t.rows)-2]
		cells := t.cells(last)
		left, right := filledSpan(cells)
		if left == right || kindOf(cells[left]) != textCell || isNumeric(cells[left]) {
			return
		}
		apart := last.line > above.line+1
		isRemark := countFunc(cells, isNumeric) == 0 && (right != width || apart) ||
			t.delimiter == blanks && right != width && apart
		if !isRemark && !totalLabel.MatchString(cells[left]) {
			return
		}
		t.log.addOnce("footer", func() string { return fmt.Sprintf("skipped the footer on line %d, %s", last.line, excerpt(last.text)) })
		t.rows = t.rows[:len(t.rows)-1]
	}
}
