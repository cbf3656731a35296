package tensorfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt):?$`)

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
	t.skipHeading(t.rows[:start], t.cells(t.rows[start]))
	t.rows = t.rows[start:]
	t.dropFooter()
	for _, line := range empty {
		if line > t.rows[0].line && line < t.rows[len(t.rows)-1].line {
			t.log.addOnce("empty row", func() string {
				return fmt.Sprintf("skipped line %d, whose cells are all empty; write nan in them to keep it", line)
			})
		}
	}
	t.noteGapsInOneColumn()
	return nil
}

// noteGapsInOneColumn is there because a spreadsheet saves a missing value in a
// table of one column as a blank line, and skipping it shifts the later rows.
func (t *table) noteGapsInOneColumn() {
	if len(t.cells(t.rows[0])) > 1 {
		return
	}
	for above, r := range t.rows[1:] {
		if gap := t.rows[above].line + 1; gap < r.line {
			t.log.addOnce("gap", func() string { return fmt.Sprintf("line %d gives no row; write nan there for a missing value", gap) })
		}
	}
}

// emptyCellAlone is how pandas writes NaN in a table of one column.
const emptyCellAlone = `""`

// dropEmptyRows removes the rows of bare delimiters and returns their lines.
func (t *table) dropEmptyRows() (lines []int) {
	filler := "\" \t,;|" + string(rune(t.delimiter))
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool {
		empty := strings.Trim(r.text, filler) == "" && r.text != emptyCellAlone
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
	if len(t.rows) == 0 {
		return 0, errors.New("the file is empty but for comments or delimiters")
	}
	// If every row has a label or a fault, the one with the most numbers stands in.
	start, most := 0, 0
	for at, r := range t.rows {
		numbers, texts := tally(t.cells(r))
		if numbers > most || numbers > 0 && texts == 0 {
			start, most = at, numbers
		}
		if numbers > 0 && texts == 0 {
			break
		}
	}
	if most == 0 {
		return 0, fmt.Errorf("there is no row of numbers, only text such as %s on line %d; %s", excerpt(t.rows[0].text), t.rows[0].line, readable)
	}
	for model := t.rows[start]; start > 0 && t.resembles(t.rows[start-1], model); {
		start--
	}
	return start, nil
}

// resembles reports a row that is more likely faulty data than a title or header.
func (t *table) resembles(r, model row) bool {
	if r.text == emptyCellAlone {
		return true
	}
	const digits = "0123456789"
	if !strings.ContainsAny(r.text, digits) && strings.ContainsAny(model.text, digits) {
		return false // such as the header "true,predicted"
	}
	cells, modelCells := t.cells(r), t.cells(model)
	numbers, texts := tally(cells)
	modelNumbers, modelTexts := tally(modelCells)
	return 2*numbers >= modelNumbers && (len(cells) == len(modelCells) || numbers > texts || texts <= modelTexts)
}

// skipHeading notes the lines above the values and picks the header among them:
// the first that names the columns, since a line of units may follow it.
func (t *table) skipHeading(heading []row, firstCells []string) {
	if len(heading) == 0 {
		return
	}
	_, width := filledSpan(firstCells)
	header := slices.IndexFunc(heading, func(r row) bool {
		cells := t.cells(r)
		left, right := filledSpan(cells)
		return t.delimiter != blanks && right == width && right-left > 1 && !slices.Contains(cells[left:right], "")
	})
	if header < 0 {
		header = len(heading) - 1
	}
	t.header = heading[header]
	for at, r := range heading {
		if at < header {
			t.log.skipped("title", r)
		} else {
			t.log.skipped("header", r)
		}
	}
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
		numbers, texts := tally(cells)
		isRemark := numbers == 0 && (right != width || apart) || texts > numbers && right != width && apart
		if !isRemark && !totalLabel.MatchString(cells[left]) {
			return
		}
		t.log.skipped("footer", last)
		t.rows = t.rows[:len(t.rows)-1]
	}
}
