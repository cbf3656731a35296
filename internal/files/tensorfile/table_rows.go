package tensorfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt):?$`)

// findRows leaves only the rows that look like values, and puts a header of words in t.header.
func (t *table) findRows() error {
	if len(t.rows) == 0 {
		return errors.New("the file is empty but for comments or delimiters")
	}
	// Find a row that surely holds data. If every row has a label or a fault, the one with the most numbers stands in.
	start, most := 0, 0
	for at, r := range t.rows {
		if numbers, texts := tally(r.cells); numbers > 0 && texts == 0 {
			start, most = at, numbers
			break
		} else if numbers > most {
			start, most = at, numbers
		}
	}
	if most == 0 {
		return fmt.Errorf("there is no row of numbers, only text such as %v; %s", t.rows[0], readable)
	}
	for model := t.rows[start]; start > 0 && resembles(t.rows[start-1], model); {
		start--
	}
	// The header is the first line that names every column, since a line of units may follow it, or else the last.
	for at, r := range t.rows[:start] {
		whole := t.delimiter != blanks && r.right == t.rows[start].right && r.right-r.left > 1 &&
			!slices.Contains(r.cells[r.left:r.right], "")
		if t.header.line == 0 && (whole || at == start-1) {
			t.header = r
		} else {
			t.log.skipped("title or units", r)
		}
	}
	for t.rows = t.rows[start:]; len(t.rows) > 1 && t.endsInFooter(); t.rows = t.rows[:len(t.rows)-1] {
		t.log.skipped("footer", t.rows[len(t.rows)-1])
	}
	return nil
}

// resembles reports a row that is more likely faulty data than a title or header.
func resembles(r, model row) bool {
	const digits = "0123456789"
	if !strings.ContainsAny(r.text, digits) && strings.ContainsAny(model.text, digits) {
		return r.text == emptyCellAlone // and not a header such as "true,predicted"
	}
	numbers, texts := tally(r.cells)
	modelNumbers, modelTexts := tally(model.cells)
	return 2*numbers >= modelNumbers && (len(r.cells) == len(model.cells) || numbers > texts || texts <= modelTexts) ||
		len(model.cells) == 1 && mistypedNumber.MatchString(r.text)
}

// endsInFooter reports a total or a remark below the values. Text that could be a
// faulty row, being as wide as the table and attached to it, stays to be reported.
func (t *table) endsInFooter() bool {
	last, above := t.rows[len(t.rows)-1], t.rows[len(t.rows)-2]
	apart, otherWidth := last.line > above.line+1, last.right != t.rows[0].right
	numbers, texts := tally(last.cells)
	isRemark := numbers == 0 && (otherWidth || apart) || texts > numbers && otherWidth && apart
	return last.right > 0 && !isNumeric(last.at(last.left)) && (isRemark || totalLabel.MatchString(last.at(last.left)))
}

// findEmptyRows deals with the empty rows among the values. Each may be a spacer, or a row of missing
// values: pandas writes one as bare delimiters, and in a table of one column a spreadsheet writes a blank line.
func (t *table) findEmptyRows() error {
	first, last := t.rows[0], t.rows[len(t.rows)-1]
	wide := len(first.cells) > 1
	gaps := slices.DeleteFunc(t.empty, func(r row) bool {
		return r.line < first.line || r.line > last.line || wide && (t.delimiter == blanks || !strings.ContainsRune(r.text, t.delimiter))
	})
	if t.given.Blank == "nan" {
		t.rows = slices.SortedFunc(slices.Values(append(t.rows, gaps...)), func(a, b row) int { return a.line - b.line })
	}
	if len(gaps) == 0 || t.given.Blank != "" {
		return nil
	}
	doubleSpaced := len(gaps) > 1 && len(gaps) == len(t.rows)-1 && t.rows[1].line == first.line+2
	return &Question{Option: BlankOption, Doubt: fmt.Sprintf("line %d is empty", gaps[0].line), presumed: wide || doubleSpaced,
		Answers: [2]Answer{{"skip", "a gap to skip"}, {"nan", "a row of missing values"}}}
}
