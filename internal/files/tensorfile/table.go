package tensorfile

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/tensor"
)

// table is a text table on its way to a tensor. Each step narrows the rows or the columns, until only
// values are left. A step that the file and the options leave in doubt ends the reading with a Question.
type table struct {
	given       Table
	delimiter   rune
	rows, empty []row
	header      row  // the names of the columns; its line is 0 if there are none
	left, right int  // the columns of values
	mark        byte // the decimal mark
	log         *notebook
}

// decodeTable returns a tensor even with an error, once it knows the shape, so that the shape can still rule the reading out.
func decodeTable(data []byte, given Table, log *notebook) (*tensor.Tensor, error) {
	if err := given.Validate(); err != nil {
		return nil, err
	}
	if err := memory.Check(workingBytes(data)); err != nil {
		return nil, fmt.Errorf("reading the table %w", err)
	}
	t := table{given: given, log: log}
	if err := t.splitRows(string(userfile.Text(data))); err != nil {
		return nil, err
	}
	for _, step := range []func() error{t.findRows, t.findOneColumn, t.findHeader, t.findEmptyRows, t.findColumns, t.findDecimalMark} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t.convert()
}

// workingBytes estimates the most that reading takes, apart from the tensor. A slice that is regrowing takes three times its size.
func workingBytes(data []byte) int64 {
	const copiesOfText, bytesPerRow, bytesPerCell = 4, 3 * 64, 24
	need := copiesOfText * int64(len(data))
	for c, cost := range map[byte]int64{'\n': bytesPerRow, '\r': bytesPerRow, ',': bytesPerCell, ';': bytesPerCell, '\t': bytesPerCell,
		'|': bytesPerCell, ' ': bytesPerCell} {
		need += cost * int64(bytes.Count(data, []byte{c}))
	}
	return need
}

// cell is the text at a place in the file. Both numbers count from 1.
type cell struct {
	line, column int
	text         string
}

func (c cell) place() string  { return fmt.Sprintf("line %d, column %d", c.line, c.column) }
func (c cell) String() string { return c.place() + ": " + excerpt(c.text) }

// block yields some columns of some rows, row by row.
func block(rows []row, left, right int) iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for _, r := range rows {
			for column := left; column < right; column++ {
				if !yield(cell{r.line, column + 1, r.at(column)}) {
					return
				}
			}
		}
	}
}
