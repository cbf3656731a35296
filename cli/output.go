package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// report prints document if --json was given, and otherwise what text returns.
func report[Document any](command *cobra.Command, document Document, text func() string) error {
	if asJSON, _ := command.Flags().GetBool("json"); asJSON {
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetEscapeHTML(false)
		return encoder.Encode(document)
	}
	_, err := io.WriteString(command.OutOrStdout(), text())
	return err
}

// table aligns rows of cells.
func table(rows [][]string) string {
	var out strings.Builder
	aligner := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(aligner, strings.TrimRight(strings.Join(cells, "\t"), "\t")) // a Builder never fails
	}
	_ = aligner.Flush()
	return out.String()
}

// pathOf returns the "path" of a node in a body, and nil at the top level.
func pathOf(e *model.Entry) json.RawMessage {
	if e == nil || e.Scope.Owner == nil {
		return nil
	}
	return e.JSONPath()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// jsonTensor is a tensor with a flat value.
type jsonTensor struct{ *tensor.Tensor }

func (t jsonTensor) MarshalJSON() ([]byte, error) {
	out := fmt.Appendf(nil, `{"dtype":%q,"shape":%v,"value":`, t.DType(), t.Shape())
	return append(notation.AppendTensor(out, t.Tensor, tensor.Shape{t.Len()}), '}'), nil
}

// tensorText lays out a tensor a row to a line, with the middle of long axes left out.
func tensorText(t *tensor.Tensor) string {
	return elementsText(t.Shape(), func(i int) string { return api.ElementText(t, i) })
}

// elementsText is tensorText for a tensor that is not at hand. It asks text for each offset that it shows, in order.
func elementsText(shape tensor.Shape, text func(offset int) string) string {
	const mostWhole, edge = 400, 3
	if shape.Size() == 0 {
		return "[]"
	}
	strides := shape.Strides()
	var write func(axis, offset int) string
	write = func(axis, offset int) string {
		if axis == len(shape) {
			return text(offset)
		}
		var parts []string
		for i := 0; i < shape[axis]; i++ {
			if i == edge && shape[axis] > 2*edge+1 && shape.Size() > mostWhole {
				parts, i = append(parts, "..."), shape[axis]-edge
			}
			parts = append(parts, write(axis+1, offset+i*strides[axis]))
		}
		separator := ", "
		if axis < len(shape)-1 {
			separator = ",\n" + strings.Repeat(" ", axis+1)
		}
		return "[" + strings.Join(parts, separator) + "]"
	}
	return write(0, 0)
}
