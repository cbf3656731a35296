package tensorfile

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	dosEndOfFile = '\x1a'
	// blanks as a delimiter stands for any run of spaces and tabs.
	blanks = ' '
)

// row is a line of a table. Its cells are split afresh on each pass, since
// keeping them would take several times the memory of the tensor.
type row struct {
	line int
	text string
}

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -~])"?[,;\t ]*$`)
	// startsWithError matches a row that begins like a comment but is none. A
	// spreadsheet writes ### for a number that is too wide for its column.
	startsWithError = regexp.MustCompile(`^(` + spreadsheetErrors + `([,;\t]|$)|#{3,}[,;\t])`)
)

// splitRows returns the lines that are not blank or comments, and the
// delimiter that a "sep=" line declares, or 0.
func splitRows(text string, log *notebook) (rows []row, declared byte) {
	text = strings.TrimRight(text, string(dosEndOfFile))
	for line := 1; text != ""; {
		r := row{line: line}
		r.text, text = cutLine(text)
		line += 1 + strings.Count(r.text, "\n")
		trimmed := strings.TrimSpace(r.text)
		switch {
		case trimmed == "":
		case len(rows) == 0 && separatorLine.MatchString(r.text):
			declared = separatorLine.FindStringSubmatch(r.text)[1][0]
		case isComment(trimmed):
			log.skipped("comment", r)
		default:
			if before, comment, found := strings.Cut(r.text, " # "); found && !strings.Contains(before, `"`) {
				log.skipped("comment", row{r.line, "# " + comment})
				r.text = before
			}
			rows = append(rows, r)
		}
	}
	return rows, declared
}

func isComment(line string) bool {
	if line[0] == '#' {
		return !startsWithError.MatchString(line)
	}
	return line[0] == '%' || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

// skipped notes a line that holds no values.
func (n *notebook) skipped(what string, r row) {
	n.addOnce(what, func() string { return fmt.Sprintf("skipped the %s on line %d, %s", what, r.line, excerpt(r.text)) })
}

// cutLine keeps a quoted cell with line breaks, such as a wrapped heading, in one line.
func cutLine(text string) (line, rest string) {
	const mostBreaks = 16
	first, afterFirst, _ := strings.Cut(text, "\n")
	open := strings.LastIndexByte(first, '"')
	if strings.Count(first, `"`)%2 == 0 || open > 0 && !strings.ContainsRune(",;\t|", rune(first[open-1])) {
		return first, afterFirst
	}
	end, rest := len(first), afterFirst
	for breaks := 0; breaks < mostBreaks && rest != ""; breaks++ {
		line, rest, _ = strings.Cut(rest, "\n")
		end += 1 + len(line)
		if strings.Count(line, `"`)%2 == 1 {
			return text[:end], rest
		}
	}
	return first, afterFirst
}

// splitCells appends the cells of a line, trimmed and unquoted, to cells.
// encoding/csv can neither split on runs of blanks nor take spaces after a quote.
func splitCells(cells []string, line string, delimiter byte) []string {
	if delimiter == blanks {
		line = strings.TrimSpace(line)
	}
	start, quoted := 0, false
	for at := range len(line) {
		switch c := line[at]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case delimiter == blanks && (c == ' ' || c == '\t'):
			if at > start {
				cells = append(cells, unquote(line[start:at]))
			}
			start = at + 1
		case c == delimiter:
			cells = append(cells, unquote(line[start:at]))
			start = at + 1
		}
	}
	return append(cells, unquote(line[start:]))
}

func unquote(cell string) string {
	cell = strings.TrimSpace(cell)
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return strings.TrimSpace(cell[1 : len(cell)-1])
	}
	return cell
}

// sniffDelimiter picks the delimiter that turns the most of each line into
// values. A comma may be a decimal mark, so it loses a tie to all but blanks.
func sniffDelimiter(rows []row) byte {
	const sampled = 50
	best, bestScore := byte('\t'), 0.0
	var cells []string
	for _, delimiter := range []byte{'\t', ';', '|', ',', blanks} {
		score := 0.0
		for at := 0; at < len(rows); at += 1 + len(rows)/sampled {
			cells = splitCells(cells[:0], strings.TrimSpace(rows[at].text), delimiter)
			if values, texts := tally(cells); len(cells) > 1 && values > 0 {
				score += float64(values) / float64(values+texts)
			}
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}
