package tensorfile

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// cellKind is what a cell of a text table holds.
type cellKind uint8

const (
	textCell cellKind = iota
	blankCell
	boolCell
	wholeCell
	realCell
	hugeCell // beyond float64
)

// value is what a cell means. whole is exact for a bool or a whole number.
type value struct {
	kind  cellKind
	real  float64
	whole int64
}

// isUnsigned reports a whole number that only uint64 holds. whole has its bits.
func (v value) isUnsigned() bool { return v.kind == wholeCell && v.whole < 0 && v.real > 0 }

// isRounded reports a whole number that float64 does not hold.
func (v value) isRounded() bool {
	if v.isUnsigned() {
		return v.real >= 1<<64 || uint64(v.real) != uint64(v.whole)
	}
	return v.kind == wholeCell && (v.real >= 1<<63 || int64(v.real) != v.whole)
}

func (v value) isNumber() bool { return v.kind >= boolCell }

// words holds the values that are spelled without digits, in lower case.
var words = func() map[string]value {
	words := map[string]value{"": {blankCell, math.NaN(), 0}}
	for spellings, v := range map[string]value{
		"true wahr vrai verdadero": {boolCell, 1, 1}, "false falsch faux falso": {boolCell, 0, 0},
		"inf +inf infinity +infinity ∞ +∞": {realCell, math.Inf(1), 0}, "-inf -infinity -∞": {realCell, math.Inf(-1), 0},
		"nan +nan -nan na n/a #n/a #nv <na> null none": {realCell, math.NaN(), 0},
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			words[spelling] = v
		}
	}
	return words
}()

const spreadsheetErrors = `#(N/A|NV|NAME\?|[A-Z/0]+!)`

var (
	// typography undoes what word processors and locales do to a number.
	typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ",
		"\ufeff", "", "\u200b", "")
	fortran = strings.NewReplacer("D", "e", "d", "e")
	// thousands matches a number in groups of three digits, for each decimal mark.
	thousands = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?:\.\d+)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?:,\d+)?$`),
	}
	// faultyNumber matches a cell such as "$1.50", "12 %" or "#DIV/0!", which is to be reported, and never skipped as a heading or label.
	faultyNumber = regexp.MustCompile(`^([-+]?[(\p{Sc}][-\d.,\s]+\)?|[-+]?\d[\d.,\s]*[-%\p{Sc}]|` + spreadsheetErrors + `)$`)
	// mistypedNumber matches a line such as "1.5x", "O.5" or "about 1.5".
	mistypedNumber = regexp.MustCompile(`^\s*([-+]?\d\S*|(\S?|\S+\s+[-+]?\d+)[.,]\d+)\s*$`)
)

// parseCell reads a cell of a table whose decimal mark is mark, or with 0 is not known.
func parseCell(cell string, mark byte) value {
	if mark == 0 {
		if v := parseCell(cell, '.'); v.kind != textCell {
			return v
		}
		mark = ','
	}
	if plain := parsePlain(cell, mark); plain.kind != textCell {
		return plain
	}
	cell = strings.TrimSpace(typography.Replace(width.Narrow.String(cell)))
	if word, ok := words[strings.ToLower(cell)]; ok {
		return word
	}
	if thousands[mark].MatchString(cell) {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell, " ", ""), string('.'+','-mark), "")
	}
	return parsePlain(fortran.Replace(cell), mark)
}

// parsePlain keeps hexadecimal from strconv, since in a table that is more likely a label.
func parsePlain(cell string, mark byte) value {
	isForeign := func(c rune) bool { return (c < '0' || c > '9') && c != rune(mark) && !strings.ContainsRune("+-eE", c) }
	if strings.ContainsFunc(cell, isForeign) || strings.HasSuffix(cell, ",") {
		return value{}
	}
	number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if errors.Is(err, strconv.ErrRange) {
		return value{kind: hugeCell}
	} else if err != nil {
		return value{}
	}
	if strings.IndexByte(cell, mark) < 0 {
		if whole, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return value{wholeCell, number, whole}
		}
		if whole, err := strconv.ParseUint(strings.TrimPrefix(cell, "+"), 10, 64); err == nil {
			return value{wholeCell, number, int64(whole)}
		}
	}
	return value{realCell, number, 0}
}

func isNumeric(cell string) bool {
	return parseCell(cell, 0).isNumber() || faultyNumber.MatchString(cell)
}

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
