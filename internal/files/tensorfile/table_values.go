package tensorfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// findDecimalMark goes by the first cell that reads only one way, as "1,5" and "1,234.5" do and "1,234" does not.
func (t *table) findDecimalMark() error {
	if t.mark = t.given.mark(); t.mark != 0 {
		return nil
	}
	t.mark = '.'
	var question error
	for c := range block(t.rows, t.left, t.right) {
		if !strings.ContainsAny(c.text, ".,") {
			continue
		}
		byPoint, byComma := parseCell(c.text, '.'), parseCell(c.text, ',')
		if byPoint.isNumber() != byComma.isNumber() {
			if byComma.isNumber() {
				t.mark = ','
			}
			return nil
		}
		// Points part thousands only in a spreadsheet with decimal commas, which never puts commas or spaces between cells.
		// One column has no delimiter to go by, but a fraction there seldom ends in 0.
		mayGroup := t.delimiter != ',' && t.delimiter != blanks && (len(t.rows[0].cells) > 1 || strings.HasSuffix(c.text, "0"))
		if question == nil && byPoint.isNumber() && (mayGroup || strings.Contains(c.text, ",")) {
			number := func(v value) string { return strconv.FormatFloat(v.real, 'f', -1, 64) }
			question = &Question{Option: DecimalOption, Doubt: fmt.Sprintf("%v has a decimal mark or a thousands separator", c),
				Answers: [2]Answer{{"point", number(byPoint)}, {"comma", number(byComma)}}}
		}
	}
	return question
}

// elementType gives the first of bool, int64, uint64 and float64 that holds every cell.
func (t *table) elementType() tensor.DType {
	dtype, negative, unsigned := tensor.Bool, false, false
	for c := range block(t.rows, t.left, t.right) {
		v := parseCell(c.text, t.mark)
		negative, unsigned = negative || v.real < 0, unsigned || v.isUnsigned()
		switch {
		case v.kind == boolCell:
		case v.kind != wholeCell || negative && unsigned:
			return tensor.Float64
		case unsigned:
			dtype = tensor.Uint64
		default:
			dtype = tensor.Int64
		}
	}
	return dtype
}

func (t *table) convert() (*tensor.Tensor, error) {
	dtype := t.elementType()
	out, err := allocate(dtype, tensor.Shape{len(t.rows), t.right - t.left})
	if err != nil {
		return nil, err
	}
	first := t.rows[0]
	for _, r := range t.rows {
		if width := len(first.cells); r.right > width || r.cells != nil && len(r.cells) < min(t.right, width) {
			return out, fmt.Errorf("line %d has %s, but line %d has %d; every row needs the same number of values",
				r.line, humanize.Count(len(r.cells), "cell"), first.line, width)
		}
	}
	bools, wholes, reals, i := tensor.Data[bool](out), tensor.Data[int64](out), tensor.Data[float64](out), 0
	for c := range block(t.rows, t.left, t.right) {
		v := parseCell(c.text, t.mark)
		switch {
		case v.kind == textCell || v.kind == hugeCell:
			return out, t.badCell(c)
		case v.kind == blankCell:
			t.log.addOnce("blank", func() string { return c.place() + " is empty, and is read as NaN" })
		case v.kind == boolCell && dtype != tensor.Bool:
			t.log.addOnce("bool", func() string { return fmt.Sprintf("%v is among numbers, so it is read as %d", c, v.whole) })
		case dtype == tensor.Float64 && v.isRounded():
			t.log.addOnce("rounded", func() string { return fmt.Sprintf("%v is rounded to fit float64", c) })
		}
		switch dtype {
		case tensor.Bool:
			bools[i] = v.whole == 1
		case tensor.Int64:
			wholes[i] = v.whole
		case tensor.Uint64:
			out.SetBits(i, uint64(v.whole))
		default:
			reals[i] = v.real
		}
		i++
	}
	return out, nil
}

func (t *table) badCell(c cell) error {
	switch v := parseCell(c.text, 0); {
	case v.kind == hugeCell:
		return fmt.Errorf("%v is too big for float64", c)
	case v.isNumber():
		return fmt.Errorf("%v does not use the table's decimal mark %q; write all its numbers one way", c, string(t.mark))
	case strings.HasPrefix(c.text, "#"):
		return fmt.Errorf("%v is a spreadsheet's error, not a number; correct that cell and save the sheet again", c)
	case faultyNumber.MatchString(c.text):
		return fmt.Errorf("%v is not a plain number; save the table with no currency, percent or other number format", c)
	}
	return fmt.Errorf("%v is not a number; correct it, write nan for a missing value, or remove a column of text", c)
}
