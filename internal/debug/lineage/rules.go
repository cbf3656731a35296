package lineage

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

var rules = map[string]rule{}

func init() {
	for names, r := range map[string]rule{
		"identity stopGradient conceal reshape reshapeLike expandDims dropout": func(q query) [][]int { return [][]int{{q.offset}} },
		"checkParts checkRank squeezeAll squeeze flatten":                      func(q query) [][]int { return [][]int{{q.offset}} },
		"broadcast broadcastLike": func(q query) [][]int {
			return [][]int{{Stretched(q.in(0), q.shape, q.offset)}}
		},
		"zerosLike shapeOf sizeOf iota uniform normal emptyStack":     none,
		"sum mean prod maxElement minElement logSumExp argmax argmin": reduction,
		"softmax logSoftmax argsort": func(q query) [][]int {
			return [][]int{across(q.in(0), q.index, q.axis())}
		},
		"crossEntropy squaredError predicate": everything,

		"where": where, "cumsum": cumsum, "sumLike": sumLike,
		"transpose": transpose, "slice": slice, "pad": pad, "repeat": repeat, "concat": concat, "appendRow": appendRow,
		"gather": gather, "gatherElements": gatherElements, "scatterElements": scatterElements, "indexAdd": indexAdd,
		"oneHot": func(q query) [][]int { return [][]int{q.index[:1]} },

		"matmul": matmul, "convolution": convolution, "convolutionTranspose": convolutionTranspose, "maxpool avgpool": pool,
		"addBias batchNormInference": perChannel, "batchNormTrain": batchNormTrain, "layerNorm": layerNorm, "standardize": standardize,

		"splitLike": splitLike, "sliceGradient": sliceGradient, "repeatGradient": repeatGradient, "gatherGradient": gatherGradient,
		"filterGradient": filterGradient, "avgpoolGradient": avgpoolGradient, "maxpoolGradient": maxpoolGradient,
		"maxpoolSelect": maxpoolSelect,
	} {
		for name := range strings.FieldsSeq(names) {
			rules[name] = r
		}
	}
}

func none(query) [][]int { return nil }

func everything(q query) (behind [][]int) {
	for _, data := range q.data {
		var offsets []int
		if data != nil {
			offsets = geom.Count(data.Len())
		}
		behind = append(behind, offsets)
	}
	return behind
}

func everyInput(q query) (behind [][]int) {
	for port := range q.Inputs {
		behind = append(behind, []int{Stretched(q.in(port), q.shape, q.offset)})
	}
	return behind
}

func where(q query) [][]int {
	behind, unused := everyInput(q), 1
	if q.data[0].Float(behind[0][0]) != 0 {
		unused = 2
	}
	behind[unused] = nil
	return behind
}

// reduced returns the elements that reducing along axes turns into the one at offset.
func reduced(shape tensor.Shape, axes []int, offset int) []int {
	return across(shape, geom.Reduced(shape, axes, true).Index(offset), axes...)
}

func reduction(q query) [][]int {
	listed := q.Ints("axes")
	if q.Has("axis") {
		listed = []int{q.Int("axis")}
	}
	axes, _ := geom.Axes(listed, len(q.in(0)))
	return [][]int{reduced(q.in(0), axes, q.offset)}
}

func sumLike(q query) [][]int {
	var axes []int
	extra := len(q.in(0)) - len(q.shape)
	for axis := range q.in(0) {
		if axis < extra || q.shape[axis-extra] == 1 {
			axes = append(axes, axis)
		}
	}
	return [][]int{reduced(q.in(0), axes, q.offset)}
}

func cumsum(q query) [][]int {
	return [][]int{slices.DeleteFunc(across(q.shape, q.index, q.axis()), func(offset int) bool {
		if offset == q.offset {
			return q.Bool("exclusive")
		}
		return offset > q.offset != q.Bool("reverse")
	})}
}

func transpose(q query) [][]int {
	order, _ := geom.Order(q, len(q.shape))
	return [][]int{one(q.in(0), func(axis int) int { return q.index[slices.Index(order, axis)] })}
}

func slice(q query) [][]int {
	ranges, _ := geom.Slice(q, q.in(0))
	return [][]int{one(q.in(0), func(axis int) int { return ranges[axis].Start + q.index[axis]*ranges[axis].Step })}
}

func pad(q query) [][]int {
	before := make([]int, len(q.shape))
	copy(before, q.Ints("before"))
	return [][]int{one(q.in(0), func(axis int) int { return q.index[axis] - before[axis] })}
}

func repeat(q query) [][]int {
	extra := len(q.shape) - len(q.in(0))
	return [][]int{one(q.in(0), func(axis int) int { return q.index[extra+axis] % q.in(0)[axis] })}
}

func concat(q query) (behind [][]int) {
	index := slices.Clone(q.index)
	for port := range q.Inputs {
		behind = append(behind, across(q.in(port), index))
		index[q.axis()] -= q.in(port)[q.axis()]
	}
	return behind
}

func appendRow(q query) [][]int {
	if before := q.in(0).Size(); q.offset >= before {
		return [][]int{nil, {q.offset - before}}
	}
	return [][]int{{q.offset}}
}

// chosen returns the position that one of the indices gives, along an axis of that size.
func (q query) chosen(at, size int) int {
	position := int(q.data[1].Int(at))
	if position < 0 {
		position += size
	}
	return position
}

func gather(q query) [][]int {
	first, end := q.axis(), q.axis()+len(q.in(1))
	at := across(q.in(1), q.index[first:end])
	return [][]int{across(q.in(0), slices.Concat(q.index[:first], []int{q.chosen(at[0], q.in(0)[first])}, q.index[end:])), at}
}

func gatherElements(q query) [][]int {
	index := slices.Clone(q.index)
	index[q.axis()] = q.chosen(q.offset, q.in(0)[q.axis()])
	return [][]int{across(q.in(0), index), {q.offset}}
}

func scatterElements(q query) [][]int {
	axis, own := q.axis(), []int{q.offset}
	choosers := slices.DeleteFunc(across(q.in(1), q.index, axis), func(at int) bool { return q.chosen(at, q.shape[axis]) != q.index[axis] })
	if len(choosers) > 0 && q.Text("reduction") == "none" {
		own, choosers = nil, choosers[len(choosers)-1:]
	}
	var updates []int
	for _, at := range choosers {
		updates = append(updates, across(q.in(2), q.in(1).Index(at))...)
	}
	return [][]int{own, choosers, updates}
}
