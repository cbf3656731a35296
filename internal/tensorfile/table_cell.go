package tensorfile

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// cellKind is what a cell of a text table holds.
type cellKind uint8

const (
	blankCell cellKind = iota
	textCell
	boolCell
	wholeCell
	realCell
)

// value is a cell in the spelling that strconv reads. A bool is "0" or "1".
type value struct {
	kind    cellKind
	literal string
	grouped bool // it had thousands separators
}

func (k cellKind) isValue() bool { return k >= boolCell }

// words holds the values that are spelled without digits, in lower case.
var words = func() map[string]value {
	words := map[string]value{}
	add := func(kind cellKind, literal, spellings string) {
		for spelling := range strings.FieldsSeq(spellings) {
			words[spelling] = value{kind: kind, literal: literal}
		}
	}
	add(boolCell, "1", "true wahr vrai verdadero")
	add(boolCell, "0", "false falsch faux falso")
	add(realCell, "nan", "nan +nan -nan na n/a #n/a #nv <na> null none")
	add(realCell, "inf", "inf +inf infinity +infinity ∞ +∞")
	add(realCell, "-inf", "-inf -infinity -∞")
	return words
}()

// typography undoes what word processors, locales and Fortran do to a number.
var typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ", "D", "e", "d", "e")

// thousands matches a number in groups of three digits, for each decimal mark.
var thousands = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?:\.\d+)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?:,\d+)?$`),
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// parseCell reads a cell of a table whose decimal mark is mark.
func parseCell(cell string, mark byte) value {
	if cell == "" {
		return value{kind: blankCell}
	}
	if plain := parsePlain(cell, mark); plain.kind != textCell {
		return plain
	}
	cell = typography.Replace(width.Narrow.String(cell))
	if word, ok := words[strings.ToLower(cell)]; ok {
		return word
	}
	if !thousands[mark].MatchString(cell) {
		return parsePlain(strings.TrimSpace(cell), mark)
	}
	number := parsePlain(strings.ReplaceAll(strings.ReplaceAll(cell, " ", ""), string(otherMark(mark)), ""), mark)
	number.grouped = true
	return number
}

// parsePlain takes a sign, digits, a fraction and an exponent. strconv would
// also take hexadecimal, which in a table is more likely a label.
func parsePlain(cell string, mark byte) value {
	kind := wholeCell
	rest, digits := cutDigits(cutSign(cell))
	if rest != "" && rest[0] == mark {
		var decimals int
		rest, decimals = cutDigits(rest[1:])
		if decimals == 0 && mark == ',' {
			return value{kind: textCell}
		}
		kind, digits = realCell, digits+decimals
	}
	if digits > 0 && rest != "" && (rest[0] == 'e' || rest[0] == 'E') {
		kind = realCell
		rest, digits = cutDigits(cutSign(rest[1:]))
	}
	if digits == 0 || rest != "" {
		return value{kind: textCell}
	}
	if mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	return value{kind: kind, literal: cell}
}

func cutSign(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func cutDigits(text string) (rest string, digits int) {
	for digits < len(text) && text[digits] >= '0' && text[digits] <= '9' {
		digits++
	}
	return text[digits:], digits
}

// kindOf classifies a cell before the table's decimal mark is known.
func kindOf(cell string) cellKind {
	if kind := parseCell(cell, '.').kind; kind != textCell {
		return kind
	}
	return parseCell(cell, ',').kind
}

// faultyNumber matches a cell such as "$1.50", "12 %" or "#DIV/0!", which is to
// be reported, and never skipped as a heading or label.
var faultyNumber = regexp.MustCompile(`^([-+]?[(\p{Sc}][-\d.,\s]+\)?|[-+]?\d[\d.,\s]*[-%\p{Sc}]|` + spreadsheetErrors + `)$`)

const spreadsheetErrors = `#(N/A|NV|NAME\?|[A-Z/0]+!)`

func isNumeric(cell string) bool { return kindOf(cell).isValue() || faultyNumber.MatchString(cell) }

// tally counts the cells that are meant as values, and the rest that are not blank.
func tally(cells []string) (numbers, texts int) {
	for _, cell := range cells {
		if isNumeric(cell) {
			numbers++
		} else if cell != "" {
			texts++
		}
	}
	return numbers, texts
}
