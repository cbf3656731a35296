package tensorfile

import (
	"fmt"
	"iter"

	"github.com/gradwire/gradwire/internal/memory"
	"github.com/gradwire/gradwire/internal/userfile"
	"github.com/gradwire/gradwire/tensor"
)

// table is a text table on its way to a tensor. Each step narrows the rows or
// the columns, until only values are left.
type table struct {
	rows        []row
	delimiter   byte
	declared    bool // the file names its delimiter
	header      row  // the names of the columns; its line is 0 if there are none
	left, right int  // the columns of values
	mark        byte // the decimal mark
	log         *notebook
}

func decodeTable(data []byte, log *notebook) (*tensor.Tensor, error) {
	if err := memory.Check(workingBytes(data)); err != nil {
		return nil, fmt.Errorf("reading the table %w", err)
	}
	t := table{log: log}
	t.rows, t.delimiter = splitRows(string(userfile.Text(data)), log)
	if t.declared = t.delimiter != 0; !t.declared {
		t.delimiter = sniffDelimiter(t.rows)
	}
	for _, step := range []func() error{t.findRows, t.findColumns, t.findDecimalMark} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t.convert()
}

// workingBytes estimates the most that reading takes, apart from the tensor.
func workingBytes(data []byte) int64 {
	const (
		copiesOfText = 3
		// A slice that is regrowing takes about three times its final size.
		bytesPerRow, bytesPerCell = 3 * 24, 3 * 16
	)
	var rows, cells, mostCells int64
	for _, c := range data {
		switch c {
		case '\n', '\r':
			rows, cells = rows+1, 0
		case ',', ';', '\t', '|', ' ':
			cells++
			mostCells = max(mostCells, cells)
		}
	}
	return copiesOfText*int64(len(data)) + bytesPerRow*rows + bytesPerCell*mostCells
}

func (t *table) cells(r row) []string { return splitCells(nil, r.text, t.delimiter) }

// each yields every row with its cells, which last until the next row.
func (t *table) each() iter.Seq2[row, []string] {
	return func(yield func(row, []string) bool) {
		var cells []string
		for _, r := range t.rows {
			if cells = splitCells(cells[:0], r.text, t.delimiter); !yield(r, cells) {
				return
			}
		}
	}
}

// cell is the text at a place in the file. Both numbers count from 1.
type cell struct {
	line, column int
	text         string
}

func (c cell) place() string  { return fmt.Sprintf("line %d, column %d", c.line, c.column) }
func (c cell) String() string { return c.place() + ": " + excerpt(c.text) }

// values yields the cells that become the tensor, row by row.
func (t *table) values() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for r, cells := range t.each() {
			for column := t.left; column < t.right; column++ {
				if !yield(cell{r.line, column + 1, cells[column]}) {
					return
				}
			}
		}
	}
}

// filledSpan returns the range of cells without the blank ones at either end.
func filledSpan(cells []string) (left, right int) {
	for right = len(cells); right > 0 && cells[right-1] == ""; {
		right--
	}
	for left < right && cells[left] == "" {
		left++
	}
	return left, right
}
