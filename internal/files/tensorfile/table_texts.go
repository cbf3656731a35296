package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/tensor"
)

// formula matches a text that a spreadsheet would compute, and that is therefore written with an apostrophe in
// front. So is one that has such apostrophes already, so that reading can always take one away.
var formula = regexp.MustCompile(`^'*[-=+@\t\r]`)

// isPlainTable reports a file that is a table of texts even if it begins like JSON or HTML, as any text may.
func isPlainTable(data []byte, extension string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt"}, extension) && utf8.Valid(data) &&
		(bytes.HasPrefix(data, []byte(`"`)) || bytes.IndexByte(data, 0) < 0)
}

// decodeTexts reads every cell as the text that it is. Nothing tells a title or a comment from data here, so nothing is skipped unasked.
func decodeTexts(data []byte, given Table, log *notebook) (*tensor.Tensor, error) {
	if err := given.Validate(); err != nil {
		return nil, err
	}
	if err := memory.Check(2 * workingBytes(data)); err != nil {
		return nil, fmt.Errorf("reading the table %w", err)
	}
	text := withPlainLineEnds(data)
	if !utf8.ValidString(text) {
		line := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
		return nil, fmt.Errorf("line %d is not Unicode; save the table as UTF-8", line+1)
	}
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "sep=") && separatorLine.MatchString(first) {
		given.Delimiter, text = cmp.Or(given.Delimiter, separatorLine.FindStringSubmatch(first)[1]), "\n"+rest
	}
	rows, err := splitTextRows(text, given.delimiter())
	if err != nil {
		return nil, err
	}
	if len(rows) > 1 && given.Header == "" {
		return nil, &Question{Option: HeaderOption, Doubt: rows[0].String() + ", is the first row", presumed: true,
			Answers: [2]Answer{{"no", "a row of data"}, {"yes", "a header"}}}
	}
	if len(rows) > 0 && given.Header == "yes" {
		log.skipped("header", rows[0])
		rows = rows[1:]
	}
	return textsOf(rows, given.Blank, strings.HasPrefix(text, `"`), log)
}

// withPlainLineEnds keeps the carriage returns that are parts of texts, which they are if all of them stand in quotes.
func withPlainLineEnds(data []byte) string {
	quoted, inQuotes := bytes.HasPrefix(data, []byte(`"`)), false
	for part := range bytes.SplitSeq(data, []byte(`"`)) {
		quoted, inQuotes = quoted && (inQuotes || bytes.IndexByte(part, '\r') < 0), !inQuotes
	}
	text := string(userfile.Text(data))
	if quoted {
		text = strings.ReplaceAll(string(data), "\r\n", "\r\r\n") // encoding/csv drops one before each line feed
	}
	return strings.TrimRight(text, string(dosEndOfFile))
}

// textRecords gives each row the line that it begins on. An empty line between rows becomes a row with no cells.
func textRecords(text string, delimiter rune) (rows []row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = delimiter, -1
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d has a quote that is not closed or stands inside a cell; "+
				"put that cell in quotes, and double each quote in it", fault.StartLine)
		} else if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		read := text[start:reader.InputOffset()]
		line, _ := reader.FieldPos(0)
		for gap := len(read) - len(strings.TrimLeft(read, "\n")); gap > 0 && len(rows) > 0; gap-- {
			rows = append(rows, row{line: line - gap})
		}
		rows = append(rows, row{line: line, text: strings.Trim(read, "\n"), cells: cells})
	}
}

// splitTextRows finds the delimiter if that is 0. A comma may as well be part of a sentence, so it asks unless quotes settle that.
func splitTextRows(text string, delimiter rune) ([]row, error) {
	if delimiter != 0 {
		return textRecords(text, delimiter)
	}
	type reading struct {
		Answer
		rows []row
		even bool
	}
	var split, whole []reading
	var fault error
	for _, name := range []string{"tab", ";", "|", ","} {
		rows, err := textRecords(text, Table{Delimiter: name}.delimiter())
		filled := slices.DeleteFunc(slices.Clone(rows), isBlankLine)
		switch width := widest(rows); {
		case err != nil:
			fault = err
		case width <= 1:
			whole = append(whole, reading{Answer{name, "one text"}, rows, true})
		default:
			even := !slices.ContainsFunc(filled, func(r row) bool { return len(r.cells) != width })
			meaning := fmt.Sprintf("%s parted by %s", humanize.Count(width, "column"), excerpt(name))
			split = append(split, reading{Answer{name, meaning}, rows, even})
		}
	}
	evens := slices.DeleteFunc(slices.Clone(split), func(r reading) bool { return !r.even })
	if len(evens) > 0 {
		split = evens
	}
	readings := slices.Concat(split[:min(len(split), max(len(evens), 1))], whole[:min(len(whole), 1)])
	if len(readings) == 0 {
		return nil, fault
	} else if len(readings) == 1 {
		return readings[0].rows, nil
	}
	first := readings[0]
	example := first.rows[slices.IndexFunc(first.rows, func(r row) bool { return len(r.cells) > 1 })]
	return nil, &Question{Option: DelimiterOption, Doubt: example.String() + ", has no quotes that show its columns",
		presumed: len(evens) == 1 && !strings.HasPrefix(example.cells[1], " "), Answers: [2]Answer{first.Answer, readings[1].Answer}}
}

func isBlankLine(r row) bool { return len(r.cells) <= 1 && isGap(r) }

// isGap reports a row of nothing but spaces and delimiters. Quotes show that an empty text is meant.
func isGap(r row) bool {
	return strings.TrimSpace(strings.Join(r.cells, "")) == "" && !strings.Contains(r.text, `"`)
}

func endsInDelimiter(r row) bool {
	return len(r.cells) > 1 && r.cells[len(r.cells)-1] == "" && !strings.HasSuffix(r.text, `"`)
}

func widest(rows []row) (width int) {
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	return width
}

// textsOf returns a tensor even with an error, as decodeTable does. Only a table that is quoted may be one that encodeCSV wrote.
func textsOf(rows []row, blank string, quoted bool, log *notebook) (*tensor.Tensor, error) {
	if widest(rows) > 1 {
		rows = slices.DeleteFunc(rows, isBlankLine)
	}
	if gap := slices.IndexFunc(rows, isGap); gap >= 0 && blank == "" {
		return nil, &Question{Option: BlankOption, Doubt: fmt.Sprintf("line %d is empty", rows[gap].line), presumed: widest(rows) > 1,
			Answers: [2]Answer{{"skip", "a gap to skip"}, {"nan", "a row of empty texts"}}}
	}
	if blank == "skip" {
		rows = slices.DeleteFunc(rows, isGap)
	}
	if len(rows) == 0 {
		return nil, errors.New("the table has no rows")
	}
	if !slices.ContainsFunc(rows, func(r row) bool { return !endsInDelimiter(r) }) {
		log.add("skipped the empty column after the delimiter that ends each line")
		for i, r := range rows {
			rows[i].cells = r.cells[:len(r.cells)-1]
		}
	}
	width := max(widest(rows), 1)
	size := 0
	for _, r := range rows {
		size += len(r.text)
	}
	texts, err := allocateTexts(len(rows)*width, size)
	if err != nil {
		return nil, err
	}
	var fault error
	for i, r := range rows {
		if fault == nil && r.cells != nil && len(r.cells) != width {
			fault = fmt.Errorf("%v, has %s, but another has %d; every row needs the same number of texts",
				r, humanize.Count(len(r.cells), "cell"), width)
		}
		for column, text := range r.cells {
			if quoted && strings.HasPrefix(text, "'") && formula.MatchString(text) {
				log.addOnce("formula", func() string {
					return cell{r.line, column + 1, text}.String() + " is read without the apostrophe that marks it as no formula"
				})
				text = text[1:]
			}
			texts[i*width+column] = text
		}
	}
	t, err := tensor.Strings(texts, len(rows), width)
	return t, cmp.Or(err, fault)
}
