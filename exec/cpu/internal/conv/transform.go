package conv

import "math"

// Winograd's method evaluates polynomials at 0, ±pointA, ±pointB and infinity. These two are
// exact in binary, and their powers stay nearer to 1 than those of 1 and 2, which costs fewer digits.
const pointA, pointB = 0.625, 1.5

// side is the number of points, and so the side of an image tile of the source.
const side = 6

var points = [side - 1]float64{0, pointA, -pointA, pointB, -pointB}

// transformKind names the matrix of a transform along one axis.
type transformKind int

const (
	// inputTransform takes six pixels of the source to the points.
	inputTransform transformKind = iota
	// filterTransform takes three taps of a filter to the points.
	filterTransform
	// An output transform takes products at the points to 2 or 4 pixels of the result.
	outputTransform2
	outputTransform4
	// A gradient transform is an output transform transposed, for that result's gradient.
	gradientTransform2
	gradientTransform4
)

var matrices = [...][][]float64{
	inputTransform: interpolation(), filterTransform: scaledEvaluation(3),
	outputTransform2: transposed(evaluation(2)), outputTransform4: transposed(evaluation(4)),
	gradientTransform2: evaluation(2), gradientTransform4: evaluation(4),
}

// evaluation returns the matrix that takes a polynomial's coefficients to its values at the points.
func evaluation(coefficients int) (matrix [][]float64) {
	for i := range side {
		row := make([]float64, coefficients)
		for j := range row {
			if i < len(points) {
				row[j] = math.Pow(points[i], float64(j))
			} else if j == coefficients-1 {
				row[j] = 1
			}
		}
		matrix = append(matrix, row)
	}
	return matrix
}

// interpolation has, for each point, the coefficients of the monic polynomial whose roots are the other finite points.
func interpolation() (matrix [][]float64) {
	for i := range side {
		row := make([]float64, side)
		row[0] = 1
		for other, root := range points {
			for j := side - 1; j >= 0 && other != i; j-- {
				if row[j] *= -root; j > 0 {
					row[j] += row[j-1]
				}
			}
		}
		matrix = append(matrix, row)
	}
	return matrix
}

func transposed(matrix [][]float64) [][]float64 {
	result := make([][]float64, len(matrix[0]))
	for _, row := range matrix {
		for j, value := range row {
			result[j] = append(result[j], value)
		}
	}
	return result
}

// scaledEvaluation is evaluation, with the divisions that interpolation leaves out.
func scaledEvaluation(taps int) [][]float64 {
	single := evaluation(taps)
	for i, point := range points {
		for other, root := range points {
			for j := 0; j < taps && other != i; j++ {
				single[i][j] /= point - root
			}
		}
	}
	return single
}

// filterMatrix takes a square filter to all pairs of points: [side×side][taps×taps].
func filterMatrix(taps int) (matrix []float32) {
	single := scaledEvaluation(taps)
	for pair := range side * side {
		for tap := range taps * taps {
			matrix = append(matrix, float32(single[pair/side][tap/taps]*single[pair%side][tap%taps]))
		}
	}
	return matrix
}

// transform multiplies some rows of width elements, which lie a stride apart, by a matrix. It
// does so count times, moving on by a step. dst may be src if the width is a multiple of panelWidth.
// The assembly checks no bounds.
type transform struct {
	dst, src                               []float32
	dstStride, srcStride, dstStep, srcStep int
	count, width                           int
	// powers has the coefficients, for the assembly.
	powers []float32
}

// portable is the Go version of the assembly.
func (t *transform) portable(m transformKind) {
	matrix := matrices[m]
	for run := range t.count {
		for column := range t.width {
			var values [side]float64
			for j := range matrix[0] {
				values[j] = float64(t.src[run*t.srcStep+j*t.srcStride+column])
			}
			for i, row := range matrix {
				var sum float64
				for j, coefficient := range row {
					sum += coefficient * values[j]
				}
				t.dst[run*t.dstStep+i*t.dstStride+column] = float32(sum)
			}
		}
	}
}
