package tensorfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// findDecimalMark goes by the first cell that reads only one way, as "1,5" and
// "1,234.5" do and "1,234" does not.
func (t *table) findDecimalMark() error {
	var withPoint, withComma cell // the first that read both ways
	for c := range t.values() {
		at := strings.IndexAny(c.text, ".,")
		if at < 0 {
			continue
		}
		byPoint, byComma := parseCell(c.text, '.').kind.isValue(), parseCell(c.text, ',').kind.isValue()
		switch {
		case byPoint && !byComma:
			t.mark = '.'
			return nil
		case byComma && !byPoint:
			t.mark = ','
			return nil
		case !byPoint:
		case c.text[at] == '.' && withPoint.line == 0:
			withPoint = c
		case c.text[at] == ',' && withComma.line == 0:
			withComma = c
		}
	}
	t.mark = '.'
	doubtful := withPoint
	if withComma.line != 0 {
		t.mark, doubtful = ',', withComma
		if t.delimiter != ';' || withPoint.line != 0 {
			return fmt.Errorf("%v could be %s or %s; save the numbers with a decimal point and no thousands separators",
				withComma, parseCell(withComma.text, ',').literal, parseCell(withComma.text, '.').literal)
		}
	}
	// Semicolons come from countries where both readings are in use.
	if doubtful.line != 0 && t.delimiter == ';' {
		t.log.add(fmt.Sprintf("%v is read as the decimal %s; if it means %s, save the numbers with no thousands separators",
			doubtful, parseCell(doubtful.text, t.mark).literal, parseCell(doubtful.text, otherMark(t.mark)).literal))
	}
	return nil
}

// dtype returns the narrowest of bool, int64 and float64 that holds every cell.
func (t *table) dtype() tensor.DType {
	dtype := tensor.Bool
	for c := range t.values() {
		switch v := parseCell(c.text, t.mark); v.kind {
		case boolCell:
		case wholeCell:
			if _, err := strconv.ParseInt(v.literal, 10, 64); err != nil {
				return tensor.Float64
			}
			dtype = tensor.Int64
		default:
			return tensor.Float64
		}
	}
	return dtype
}

func (t *table) convert() (*tensor.Tensor, error) {
	out, err := allocate(t.dtype(), tensor.Shape{len(t.rows), t.right - t.left})
	if err != nil {
		return nil, err
	}
	bools, wholes, reals := tensor.Data[bool](out), tensor.Data[int64](out), tensor.Data[float64](out)
	i := 0
	for c := range t.values() {
		v := parseCell(c.text, t.mark)
		if v.grouped {
			t.log.addOnce("thousands", func() string { return fmt.Sprintf("%v is read as %s, with a thousands separator", c, v.literal) })
		}
		if v.kind == boolCell && out.DType() != tensor.Bool {
			t.log.addOnce("bool", func() string { return fmt.Sprintf("%v is among numbers, so it is read as %s", c, v.literal) })
		}
		switch out.DType() {
		case tensor.Bool:
			bools[i] = v.literal == "1"
		case tensor.Int64:
			wholes[i], err = strconv.ParseInt(v.literal, 10, 64)
		default:
			reals[i], err = t.real(c, v)
		}
		if err != nil {
			return nil, err
		}
		i++
	}
	return out, nil
}

func (t *table) real(c cell, v value) (float64, error) {
	switch v.kind {
	case blankCell:
		t.log.addOnce("blank", func() string { return c.place() + " is empty, and is read as NaN" })
		return math.NaN(), nil
	case textCell:
		return 0, t.badCell(c)
	}
	number, err := strconv.ParseFloat(v.literal, 64)
	if err != nil {
		return 0, fmt.Errorf("%v is too big for float64", c)
	}
	if v.kind == wholeCell && math.Abs(number) >= 1<<53 && strconv.FormatFloat(math.Abs(number), 'f', 0, 64) != cutSign(v.literal) {
		t.log.addOnce("rounded", func() string { return fmt.Sprintf("%v is rounded to fit float64", c) })
	}
	return number, nil
}

func (t *table) badCell(c cell) error {
	switch {
	case kindOf(c.text).isValue():
		return fmt.Errorf("%v does not use the decimal mark %q that other cells use; write them all one way", c, string(t.mark))
	case strings.HasPrefix(c.text, "#"):
		return fmt.Errorf("%v is a spreadsheet's error, not a number; correct that cell and save the sheet again", c)
	case faultyNumber.MatchString(c.text):
		return fmt.Errorf("%v is not a plain number; save the table with no currency, percent or other number format", c)
	case c.line == t.rows[0].line && t.header.line == 0:
		return fmt.Errorf("%v is not a number; correct it, or if the line is a header, begin it with #", c)
	}
	return fmt.Errorf("%v is not a number; correct it, write nan for a missing value, or remove a column of text", c)
}
