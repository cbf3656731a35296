package tensorfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

var (
	// counterHeading names a column that is an index if it counts the rows.
	counterHeading = regexp.MustCompile(`(?i)^(index|idx|id|row|no\.?|nr\.?)$`)
	// indexHeading is none, or what an index is called once pandas has read it back.
	indexHeading = regexp.MustCompile(`^(Unnamed: 0(\.\d+)?)?$`)
)

// findOneColumn tells lines such as 1,5 or 1 000 that are one number from those that are two.
func (t *table) findOneColumn() error {
	comma, names := t.delimiter == ',', len(t.header.cells)
	split := slices.IndexFunc(t.rows, func(r row) bool { return len(r.cells) > 1 })
	isText := func(r row) bool { return r.text != emptyCellAlone && !parseCell(r.text, t.given.mark()).isNumber() }
	if t.given.Delimiter != "" || split < 0 || slices.ContainsFunc(t.rows, isText) {
		return nil
	}
	// Several words may be a title as well as a name, and "Length, mm" may be one name as well as two.
	oneName := names == 1 && (!strings.Contains(strings.TrimSpace(t.header.text), " ") || t.given.Header == "yes")
	switch example := t.rows[split]; {
	case oneName || comma && t.given.Decimal == "comma":
		t.delimiter = ';'
		for i, r := range t.rows {
			t.rows[i].cells, t.rows[i].right = []string{strings.Trim(r.text, `" `)}, min(r.right, 1)
		}
	case names != len(example.cells) || strings.Contains(t.header.text, ", "):
		columns := Answer{strings.Replace(string(t.delimiter), " ", "space", 1), humanize.Count(len(example.cells), "column")}
		return &Question{Option: DelimiterOption, Doubt: example.String() + ", has no header that shows its columns", presumed: !comma,
			Answers: [2]Answer{columns, {";", "one number"}}}
	}
	return nil
}

// findColumns sets the range of columns that hold values.
func (t *table) findColumns() error {
	first := t.rows[0]
	t.left, t.right = len(first.cells), 1
	for _, r := range t.rows {
		if r.right > 0 {
			t.left, t.right = min(t.left, r.left), max(t.right, r.right)
		}
	}
	// A named column counts even when it is empty, which is how pandas writes NaN.
	if h := t.header; len(h.cells) == len(first.cells) && h.right > 0 && h.right-h.left >= t.right-t.left {
		t.left, t.right = min(t.left, h.left), max(t.right, h.right)
	}
	const mostIndexColumns = 4
	t.left = min(t.left, t.right-1)
	for end := min(t.right-1, t.left+mostIndexColumns); t.left < end && t.isIndex(t.left); t.left++ {
		t.log.add(fmt.Sprintf("skipped column %d, an index or row names, which begins with %s", t.left+1, excerpt(first.at(t.left))))
	}
	return nil
}

// isIndex reports a column that names the rows.
func (t *table) isIndex(column int) bool {
	header, first := t.header, t.rows[0]
	switch heading := header.at(column); {
	case isLabels(t.rows, column):
		return true
	case header.right >= t.right && (t.delimiter != blanks || len(header.cells) == len(first.cells)):
		return indexHeading.MatchString(heading) || counterHeading.MatchString(heading) && isCounter(t.rows, column)
	}
	// R's write.table, and a printed data frame, give the index no heading at all.
	quotedAlone := strings.HasPrefix(first.text, `"`) && !strings.HasSuffix(first.text, `"`)
	return column == 0 && header.right == t.right-1 && len(header.cells) == len(first.cells)-1 &&
		(quotedAlone || strings.HasPrefix(header.text, " ") && isCounter(t.rows, 0))
}

// isCounter reports a column that counts the rows from 0 or from 1.
func isCounter(rows []row, column int) bool {
	start, _ := strconv.Atoi(rows[0].at(column))
	for i, r := range rows {
		if r.at(column) != strconv.Itoa(start+i) {
			return false
		}
	}
	return start == 0 || start == 1
}

// isLabels reports a column with text in every row.
func isLabels(rows []row, column int) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return r.at(column) == "" || isNumeric(r.at(column)) })
}
