package inspect

import (
	"math"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

// brief writes x to about three figures, in at most ten characters.
func brief(x float64) string {
	switch size := math.Abs(x); {
	case !scan.IsFinite(x):
		return strconv.FormatFloat(x, 'g', -1, 64)
	case size == 0:
		return "0"
	case size < 1e-3 || size >= 1e6:
		return scientific(x, 2)
	case size >= 100:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// scientific writes x as in "1.25e-5", with no padding in the exponent.
func scientific(x float64, decimals int) string {
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', decimals, 64), "e")
	power, _ := strconv.Atoi(exponent)
	return digits + "e" + strconv.Itoa(power)
}

// cellFormat writes all of a tensor's elements alike, so that a table's digits line up.
type cellFormat struct {
	value    *Value
	decimals int // of a float; negative for scientific notation
	width    int // the most characters that a cell needs
}

// newCellFormat chooses by s, which is nil while the statistics are not yet known.
func newCellFormat(t *Value, s *api.Statistics) cellFormat {
	f := cellFormat{value: t, decimals: -1, width: len("-1.23e-308")}
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		const fewest, most = 4, 28
		if f.width = most / 2; s != nil {
			f.width = min(max(s.Longest, fewest), most)
		}
	case dtype == tensor.Bool:
		f.width = len("false")
	case dtype.IsInteger() && (s == nil || s.Finite == 0):
		f.width = dtype.Size()*5/2 + 1
	case dtype.IsInteger():
		f.width = max(len(s.MinText), len(s.MaxText))
	case s != nil && (s.Limit() == 0 || s.Limit() >= 0.01 && s.Limit() < 1e5):
		f.decimals = decimalsFor(s.Limit())
		f.width = max(len(strconv.FormatFloat(-s.Limit(), 'f', f.decimals, 64)), len("-1e-10"))
	case dtype != tensor.Float64:
		f.width = len("-1.23e-38")
	}
	return f
}

func decimalsFor(limit float64) int {
	switch {
	case limit == 0:
		return 2
	case limit < 0.1:
		return 4
	case limit <= 1:
		return 3
	case limit < 100:
		return 2
	}
	return 1
}

// text writes element i. A float that is not zero never reads as zero.
func (f cellFormat) text(i int) string {
	if !f.value.DType().IsFloat() || f.value.block(i) == nil {
		return f.value.shown(i)
	}
	x := f.value.float(i)
	switch {
	case x == 0 || !scan.IsFinite(x):
		return brief(x)
	case f.decimals < 0:
		return scientific(x, 2)
	case math.Abs(x) <= 0.5*math.Pow10(-f.decimals):
		return scientific(x, 0)
	}
	return strconv.FormatFloat(x, 'f', f.decimals, 64)
}

// rangeLabels writes the ends of r, with enough figures to tell them apart.
func rangeLabels(r api.Range) (low, high string) {
	low, high = brief(r.Low), brief(r.High)
	for figures := 4; low == high && r.Low != r.High; figures++ {
		low, high = strconv.FormatFloat(r.Low, 'g', figures, 64), strconv.FormatFloat(r.High, 'g', figures, 64)
	}
	return low, high
}
