package tensorfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/human"
)

const declareSemicolon = `if the commas are decimal commas, add the first line "sep=;"`

var (
	// counterHeading names a column that is an index if it counts the rows.
	counterHeading = regexp.MustCompile(`(?i)^(index|idx|id|row|no\.?|nr\.?)$`)
	// pandasIndexHeading is what an index is called once pandas has read it back.
	pandasIndexHeading = regexp.MustCompile(`^Unnamed: 0(\.\d+)?$`)
	twoWholeNumbers    = regexp.MustCompile(`^[-+]?\d+,\d+$`)
)

// findColumns sets the range of columns that hold values, which every row has.
func (t *table) findColumns() error {
	first := t.rows[0]
	width := len(t.cells(first))
	t.left, t.right = math.MaxInt, 1
	for _, cells := range t.each() {
		if left, right := filledSpan(cells); left < right {
			t.left, t.right = min(t.left, left), max(t.right, right)
		}
	}
	// A named column counts even when it is empty, which is how pandas writes NaN.
	headings := t.cells(t.header)
	if left, right := filledSpan(headings); len(headings) == width && right-left >= t.right-t.left && left < right {
		t.left, t.right = min(t.left, left), max(t.right, right)
	}
	t.left = min(t.left, t.right-1)
	for r, cells := range t.each() {
		if _, right := filledSpan(cells); right > width || len(cells) < min(t.right, width) {
			return t.ragged(r, len(cells), first, width)
		}
	}
	const mostIndexColumns = 4
	for end := min(t.right-1, t.left+mostIndexColumns); t.left < end && t.isIndex(t.left, headings, width); {
		t.log.add(fmt.Sprintf("skipped column %d, an index or row names, which begins with %s", t.left+1, excerpt(t.cells(first)[t.left])))
		t.left++
	}
	if width == 2 && len(headings) != 2 && t.mayBeDecimalCommas(t.rows...) {
		t.log.add(fmt.Sprintf("line %d, %s, is read as two columns; %s", first.line, excerpt(first.text), declareSemicolon))
	}
	return nil
}

func (t *table) ragged(r row, count int, first row, width int) error {
	cure := "every row needs the same number of values"
	if count == 2 && t.mayBeDecimalCommas(r) || width == 2 && t.mayBeDecimalCommas(first) {
		cure += "; " + declareSemicolon
	}
	return fmt.Errorf("line %d has %s, but line %d has %d; %s", r.line, human.Count(count, "cell"), first.line, width, cure)
}

// mayBeDecimalCommas reports rows that would also read as one column of decimals.
func (t *table) mayBeDecimalCommas(rows ...row) bool {
	for _, r := range rows {
		if !twoWholeNumbers.MatchString(r.text) {
			return false
		}
	}
	return t.delimiter == ',' && !t.declared
}

// isIndex reports a column that names the rows. The rows are width cells wide.
func (t *table) isIndex(column int, headings []string, width int) bool {
	_, named := filledSpan(headings)
	switch {
	case named >= t.right && len(headings) >= t.right && (t.delimiter != blanks || len(headings) == width):
		heading := headings[column]
		if heading == "" || pandasIndexHeading.MatchString(heading) || counterHeading.MatchString(heading) && t.isCounter(column) {
			return true
		}
	case column == 0 && named == t.right-1 && len(headings) == width-1:
		// R's write.table, and a printed data frame, give the index no heading at all.
		first := strings.TrimSpace(t.rows[0].text)
		quotedAlone := strings.HasPrefix(first, `"`) && !strings.HasSuffix(first, `"`)
		if quotedAlone || strings.HasPrefix(t.header.text, " ") && t.isCounter(0) {
			return true
		}
	}
	return t.isLabels(column)
}

// isCounter reports a column that counts the rows from 0 or from 1.
func (t *table) isCounter(column int) bool {
	next := -1
	for _, cells := range t.each() {
		if column >= len(cells) {
			return false
		}
		if next < 0 && cells[column] == "1" {
			next = 1
		}
		if next = max(next, 0); cells[column] != strconv.Itoa(next) {
			return false
		}
		next++
	}
	return true
}

// isLabels reports a column with text in every row.
func (t *table) isLabels(column int) bool {
	for _, cells := range t.each() {
		if column >= len(cells) || cells[column] == "" || isNumeric(cells[column]) {
			return false
		}
	}
	return true
}
