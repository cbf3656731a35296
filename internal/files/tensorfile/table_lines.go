package tensorfile

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	dosEndOfFile = '\x1a'
	// blanks as a delimiter stands for any run of spaces and tabs.
	blanks = ' '
	// emptyCellAlone is how pandas writes NaN in a table of one column.
	emptyCellAlone = `""`
)

// row is a record of a table. The cells from left up to right are those between its empty margins.
type row struct {
	line        int
	text        string
	cells       []string
	left, right int
}

func (r row) String() string { return fmt.Sprintf("line %d, %s", r.line, excerpt(r.text)) }

// at gives an empty cell for one that the row lacks.
func (r row) at(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t ,;|:])"?[,;\t ]*$`)
	paddedQuote   = regexp.MustCompile(`" +([,;|\t]|$)`)
	// A row may begin like a comment: with an error, or with the ### that a spreadsheet writes for a number too wide for its column.
	comment         = regexp.MustCompile("^\\s*(#|%|//|```)")
	startsWithError = regexp.MustCompile(`^(` + spreadsheetErrors + `([,;\t]|$)|#{3,}[,;\t])`)
)

// splitRows blanks out the lines that hold no cells, chooses the delimiter, and reads the rest.
func (t *table) splitRows(text string) error {
	lines := strings.Split(strings.TrimRight(text, string(dosEndOfFile)), "\n")
	inQuote := false
	for i, line := range lines {
		r := row{line: i + 1, text: line}
		switch before, remark, found := strings.Cut(line, " # "); {
		case inQuote:
		case strings.Trim(line, "\" \t,;|\u00a0") == "" && line != emptyCellAlone:
			t.empty, line = append(t.empty, r), ""
		case separatorLine.MatchString(line):
			t.given.Delimiter, line = cmp.Or(t.given.Delimiter, separatorLine.FindStringSubmatch(line)[1]), ""
		case comment.MatchString(line) && !startsWithError.MatchString(line):
			t.log.skipped("comment", r)
			line = ""
		case found && !strings.Contains(before, `"`):
			t.log.skipped("comment", row{line: r.line, text: "# " + remark})
			line = before
		}
		if strings.Contains(line, `" `) {
			line = paddedQuote.ReplaceAllString(line, `"$1`)
		}
		lines[i], inQuote = line, inQuote != (strings.Count(line, `"`)%2 == 1)
	}
	t.delimiter = cmp.Or(t.given.delimiter(), sniffDelimiter(lines))
	t.rows = records(lines, t.delimiter)
	for _, r := range t.rows {
		// A heading may be wrapped over lines, but a stray quote must not swallow rows.
		if strings.Contains(r.text, "\n") && (strings.Count(r.text, `"`)%2 == 1 || strings.Contains(strings.Join(r.cells, ""), `"`)) {
			return fmt.Errorf("%v, opens a quote that it does not close", r)
		}
	}
	return nil
}

func records(lines []string, delimiter rune) (rows []row) {
	text := strings.Join(lines, "\n")
	if delimiter == blanks {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if err != nil {
			return rows // with lazy quotes, the only error is the end of the text
		}
		r := row{text: strings.Trim(text[start:reader.InputOffset()], "\n"), cells: cells}
		r.line, _ = reader.FieldPos(0)
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				r.right = i + 1
			}
		}
		if r.left = max(slices.IndexFunc(cells, func(c string) bool { return c != "" }), 0); delimiter == blanks {
			r.cells = cells[:max(r.right, 1)]
		}
		rows = append(rows, r)
	}
}

// sniffDelimiter picks the delimiter that turns the most of each line into
// values. A comma may be a decimal mark, so it loses a tie to all but blanks.
func sniffDelimiter(lines []string) rune {
	const sampled = 50
	var sample []string
	for part := range slices.Chunk(lines, 1+len(lines)/sampled) {
		sample = append(sample, strings.TrimSpace(cmp.Or(part...)))
	}
	best, bestScore := '\t', 0.0
	for _, delimiter := range []rune{'\t', ';', '|', ',', blanks} {
		score := 0.0
		for _, r := range records(sample, delimiter) {
			if values, texts := tally(r.cells); len(r.cells) > 1 && values > 0 {
				score += float64(values) / float64(values+texts)
			}
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}
