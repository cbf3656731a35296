package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// These shapes are large enough to be cut into pieces, splits and bands, which the recorded cases are not.
var largeShapes = []tensor.Shape{{3, 131, 259}, {9001, 1, 11}, {2, 5, 9973}, {500, 41, 3}}

func offsetOf(shape tensor.Shape, index []int) (offset int) {
	for axis, size := range shape {
		offset = offset*size + index[axis]%size
	}
	return offset
}

func TestLargeTransposesReductionsAndBroadcastsFollowTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, shape := range largeShapes {
		g, data := ops.NewGraph(), testgraph.Noise(random, tensor.Float32, shape...)
		x, elements := g.Variable("", data), tensor.Data[float32](data)
		indices := make([][]int, len(elements))
		for i := range indices {
			indices[i] = shape.Index(i)
		}
		for _, order := range [][]int{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			got := testgraph.Run(t, nil, x.Transpose(order...))[0]
			moved, to := tensor.Data[float32](got), got.Shape()
			for i, index := range indices {
				if moved[offsetOf(to, []int{index[order[0]], index[order[1]], index[order[2]]})] != elements[i] {
					t.Fatalf("%v in the order %v: element %v is lost", shape, order, index)
				}
			}
		}
		for _, axes := range [][]int{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}} {
			kept := slices.Clone(shape)
			for _, axis := range axes {
				kept[axis] = 1
			}
			sums, differences := make([]float64, kept.Size()), make([]float64, len(elements))
			tops := slices.Repeat([]float64{-1}, len(sums))
			for i, index := range indices {
				at := offsetOf(kept, index)
				sums[at], tops[at] = sums[at]+float64(elements[i]), max(tops[at], float64(elements[i]))
			}
			for i, index := range indices {
				differences[i] = float64(elements[i] - float32(sums[offsetOf(kept, index)]))
			}
			total := x.Sum(axes...).Reshape(kept...)
			results := testgraph.Run(t, nil, total, x.Sub(total), x.MaxElement(axes...), x.Standardize(1e-5, axes...))
			testgraph.Want(t, results[0], sums...)
			testgraph.Want(t, results[1], differences...)
			testgraph.Want(t, results[2], tops...)
			members, variances := float64(len(elements)/len(sums)), make([]float64, len(sums))
			for i, index := range indices {
				at := offsetOf(kept, index)
				differences[i] = float64(elements[i]) - sums[at]/members
				variances[at] += differences[i] * differences[i] / members
			}
			for i, index := range indices {
				differences[i] /= math.Sqrt(variances[offsetOf(kept, index)] + 1e-5)
			}
			testgraph.Want(t, results[3], differences...)
		}
	}
}
