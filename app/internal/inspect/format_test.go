package inspect

import (
	"math"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

func TestCellsAreReadableAndFitTheirWidth(t *testing.T) {
	for want, value := range map[string]*tensor.Tensor{
		"-1.40 5.07 0 -3e-12 NaN -Inf":          tensor.Vector(-1.4, 5.07, 0, -3e-12, math.NaN(), math.Inf(-1)),
		"0.125 1.000":                           tensor.Vector[float32](0.125, 1),
		"1.25e-5 -3.00e-38":                     tensor.Vector[float32](1.25e-5, -3e-38),
		"1.00e300 -2.00e-300":                   tensor.Vector(1e300, -2e-300),
		"-99999.0 12.5":                         tensor.Vector(-99999, 12.5),
		"9007199254740993 -9223372036854775808": tensor.Vector[int64](1<<53+1, math.MinInt64),
		"true false":                            tensor.Vector(true, false),
	} {
		format, early := newCellFormat(Held(value), statistics(t, value)), newCellFormat(Held(value), nil)
		var cells []string
		for i := range value.Len() {
			if cells = append(cells, format.text(i)); len(cells[i]) > format.width || len(early.text(i)) > early.width {
				t.Errorf("%s is wider than its cell", cells[i])
			}
		}
		if got := strings.Join(cells, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRangeLabelsDiffer(t *testing.T) {
	if low, high := rangeLabels(api.Range{Low: 1, High: 1.0001}); low != "1" || high != "1.0001" {
		t.Errorf("got %s and %s", low, high)
	}
}
