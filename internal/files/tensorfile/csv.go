package tensorfile

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gradwire/gradwire/tensor"
)

// encodeCSV writes a matrix as rows, and a vector or scalar as one column.
func encodeCSV(w io.Writer, t *tensor.Tensor) error {
	shape := t.Shape()
	if len(shape) > 2 || t.Len() == 0 {
		return fmt.Errorf("a CSV table cannot hold shape %v; use .npy", shape)
	}
	columns := 1
	if len(shape) == 2 {
		columns = shape[1]
	}
	var cell []byte
	for i := range t.Len() {
		if t.DType() == tensor.String && !utf8.ValidString(t.Text(i)) {
			return fmt.Errorf("a CSV table cannot hold the text %s, which is not Unicode; use .safetensors", excerpt(t.Text(i)))
		}
		end := byte(',')
		if (i+1)%columns == 0 {
			end = '\n'
		}
		cell = append(appendCell(cell[:0], t, i), end)
		if _, err := w.Write(cell); err != nil {
			return err
		}
	}
	return nil
}

func hasFormula(t *tensor.Tensor) bool {
	for i := 0; t.DType() == tensor.String && i < t.Len(); i++ {
		if formula.MatchString(t.Text(i)) {
			return true
		}
	}
	return false
}

func appendCell(cell []byte, t *tensor.Tensor, i int) []byte {
	if t.DType() == tensor.String {
		text := t.Text(i)
		if formula.MatchString(text) {
			text = "'" + text
		}
		return fmt.Appendf(cell, `"%s"`, strings.ReplaceAll(text, `"`, `""`))
	}
	if !t.DType().IsFloat() {
		return append(cell, strings.ToUpper(t.Text(i))...)
	}
	// Tables are read as float64, so a float32 needs that type's digits to come
	// back unchanged, and a whole float needs a point to come back as a float.
	cell = strconv.AppendFloat(cell, t.Float(i), 'g', -1, 64)
	if !bytes.ContainsAny(cell, ".eNI") {
		cell = append(cell, ".0"...)
	}
	return bytes.TrimPrefix(cell, []byte("+"))
}
