package conv

import (
	"slices"

	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
)

// order sets the order of a sum's terms.
func (w *subconv) order(weights []int32) {
	w.weights, w.terms = weights, nil
	if len(weights) == w.outStride && slices.Max(weights) < int32(len(weights)) {
		w.terms = make([]int32, len(weights))
		for term, weight := range weights {
			w.terms[weight] = int32(term)
		}
	}
}

// transposeChunk is how many weights of each filter are transposed at a time.
const transposeChunk = 64

// pack lays out one panel's filters as [term][panelWidth], with zeros for the columns that it lacks.
func (w *subconv) pack(dst, filters []float32, p panel) {
	filters, stride := filters[p.weight:], w.outStride
	if w.terms == nil {
		clear(dst[:w.depth()*panelWidth])
		for k, weight := range w.weights {
			row, at := dst[k*panelWidth:][:p.cols], int(weight)
			if stride == 1 {
				copy(row, filters[at:])
				continue
			}
			for j := range row {
				row[j] = filters[at+j*stride]
			}
		}
		return
	}
	if p.cols == panelWidth && w.depth() == w.in {
		transpose(dst, panelWidth, filters, stride, w.depth(), p.cols)
		return
	}
	var rows [transposeChunk * panelWidth]float32
	for first := 0; first < len(w.terms); first += transposeChunk {
		count := min(transposeChunk, len(w.terms)-first)
		transpose(rows[:], panelWidth, filters[first:], stride, count, p.cols)
		for i, term := range w.terms[first:][:count] {
			copyRow(dst[int(term)*panelWidth:], rows[i*panelWidth:])
		}
	}
}

// unpack undoes pack, for a subconvolution that is not transposed.
func (w *subconv) unpack(filters, src []float32, p panel) {
	var rows [transposeChunk * panelWidth]float32
	for first := 0; first < len(w.terms); first += transposeChunk {
		count := min(transposeChunk, len(w.terms)-first)
		for i, term := range w.terms[first:][:count] {
			copyRow(rows[i*panelWidth:], src[int(term)*panelWidth:])
		}
		transpose(filters[p.weight+first:], w.outStride, rows[:], panelWidth, p.cols, count)
	}
}

// transpose fills rows × cols of dst from cols × rows of src.
func transpose(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	gemm.Copy(gemm.Matrix[float32]{Data: dst, Rows: rows, Cols: cols, Stride: dstStride},
		gemm.Matrix[float32]{Data: src, Rows: rows, Cols: cols, Stride: srcStride, Transposed: true})
}

// copyRow copies one row of a panel, without the call that copy would make.
func copyRow(dst, src []float32) {
	row := *(*[panelWidth]float32)(src)
	*(*[panelWidth]float32)(dst) = row
}

func finite(values []float32) bool {
	nan, inf := vector.NonFinite(values)
	return !nan && !inf
}
