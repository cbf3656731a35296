package inspect

import (
	"math"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

func TestShrinkingLosesNoElement(t *testing.T) {
	source := api.Size{Rows: 13, Cols: 17}
	for _, odd := range []float64{math.NaN(), math.Inf(-1), -2} {
		for position := range source.Rows * source.Cols {
			values := slices.Repeat([]float64{1}, source.Rows*source.Cols)
			values[position] = odd
			v := wholeView(Held(tensor.Must(tensor.New(values, source.Rows, source.Cols))))
			answer := inspect(t, v.value, api.Query{Shrink: api.Shrink{Source: source, Target: api.Size{Rows: 4, Cols: 5}}, Stretches: 7})
			g := &answer.Grids[0]
			spreadFaults(g)
			inGrid := slices.ContainsFunc(g.Cells, func(s api.Element) bool { return s.Position == position })
			inPlot := slices.ContainsFunc(answer.Envelope.Stretches, func(s api.Stretch) bool {
				return s.Notable.Position == position
			})
			if !inGrid || !inPlot {
				t.Fatalf("%v at %d: in the heat map %v, in the plot %v", odd, position, inGrid, inPlot)
			}
		}
	}
}

func TestImagesHaveSquareCellsEvenWhenFlattened(t *testing.T) {
	for _, shape := range [][]int{{28, 28}, {784}, {1, 784}, {1, 28, 28}} {
		size, cells := fitPicture(pictureOf(wholeView(Held(counting(shape...)))), fyne.NewSize(300, 500))
		if size != fyne.NewSize(280, 280) || cells != (api.Size{Rows: 28, Cols: 28}) {
			t.Errorf("%v is drawn as %v cells in %v", shape, cells, size)
		}
	}
}

func TestALoneFaultIsEnlargedButAMaskKeepsItsShape(t *testing.T) {
	const side = 64
	for name, c := range map[string]struct {
		faulty func(row, col int) bool
		want   int
	}{
		"lone":   {func(row, col int) bool { return row == 9 && col == 9 }, 9},
		"causal": {func(row, col int) bool { return col > row }, side * (side - 1) / 2},
	} {
		values := make([]float64, side*side)
		for i := range values {
			if c.faulty(i/side, i%side) {
				values[i] = math.Inf(-1)
			}
		}
		v := wholeView(Held(tensor.Must(tensor.New(values, 1, side, side))))
		request := tileRequest{count: 1, target: api.Size{Rows: side, Cols: side}, tiny: true}
		cells := request.tiles(inspect(t, v.value, request.query(v))).planes[0].Cells
		if got := len(slices.DeleteFunc(cells, func(s api.Element) bool { return scan.IsFinite(s.Value) })); got != c.want {
			t.Errorf("%s: %d cells show a fault, want %d", name, got, c.want)
		}
	}
}
