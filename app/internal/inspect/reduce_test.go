package inspect

import (
	"math"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/tensor"
)

func TestShrinkingLosesNoElement(t *testing.T) {
	source := dimensions{13, 17}
	for _, odd := range []float64{math.NaN(), math.Inf(-1), -2} {
		for position := range source.rows * source.cols {
			values := slices.Repeat([]float64{1}, source.rows*source.cols)
			values[position] = odd
			v := wholeView(tensor.Must(tensor.New(values, source.rows, source.cols)))
			g := shrink(t.Context(), v, source, dimensions{4, 5})
			g.spreadFaults()
			inGrid := slices.ContainsFunc(g.cells, func(s sample) bool { return s.position == position })
			inPlot := slices.ContainsFunc(trace(t.Context(), v, 7).stretches, func(s stretch) bool {
				return s.notable.position == position
			})
			if !inGrid || !inPlot {
				t.Fatalf("%v at %d: in the heat map %v, in the plot %v", odd, position, inGrid, inPlot)
			}
		}
	}
}

func TestImagesHaveSquareCellsEvenWhenFlattened(t *testing.T) {
	for _, shape := range [][]int{{28, 28}, {784}, {1, 784}, {1, 28, 28}} {
		size, cells := fitPicture(pictureOf(wholeView(counting(shape...))), fyne.NewSize(300, 500))
		if size != fyne.NewSize(280, 280) || cells != (dimensions{28, 28}) {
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
		v := wholeView(tensor.Must(tensor.New(values, 1, side, side)))
		cells := shrinkPlanes(t.Context(), v, tileRequest{count: 1, target: dimensions{side, side}, tiny: true}).planes[0].cells
		if got := len(slices.DeleteFunc(cells, func(s sample) bool { return isFinite(s.value) })); got != c.want {
			t.Errorf("%s: %d cells show a fault, want %d", name, got, c.want)
		}
	}
}
