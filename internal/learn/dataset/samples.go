// Package dataset gives a document data to train on: small generated sets that it stores, or a folder in MNIST's format.
package dataset

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Sample is a generated data set. It is the same every time, and its rows come in no order.
type Sample struct {
	Name, Help string
	// Classes is how many the labels tell apart, or 0 for targets that are numbers.
	Classes int

	rows  int
	shape tensor.Shape
	dtype tensor.DType
	// row fills one row of inputs, and returns its label or target.
	row func(random *rand.Rand, x []float64) float64
}

// Samples lists the generated sets.
func Samples() []Sample {
	return []Sample{
		{"spirals", "Points [2] on two spirals that wind round each other.", 2, 400, tensor.Shape{2}, tensor.Float32, spiral},
		{"blobs", "Points [2] in three clouds that lines can part.", 3, 300, tensor.Shape{2}, tensor.Float32, blob},
		{"line", "Numbers [1] with the targets 2x + 1 and some noise.", 0, 100, tensor.Shape{1}, tensor.Float32, line},
		{"bars", "Noisy images [1,6,6] of a level bar or an upright one.", 2, 200, tensor.Shape{1, 6, 6}, tensor.Float32, bar},
		{"waves", "Sequences [12,1] of a wave that is slow, middling or fast.", 3, 300, tensor.Shape{12, 1}, tensor.Float32, wave},
		{"majority", "Sequences [7] of 4 different tokens, labelled by the commonest.", 4, 400, tensor.Shape{7}, tensor.Int32, majority},
	}
}

// Find returns the sample of that name, or an error that suggests the nearest.
func Find(name string) (Sample, error) {
	var names []string
	for _, s := range Samples() {
		if names = append(names, s.Name); s.Name == name {
			return s, nil
		}
	}
	return Sample{}, fmt.Errorf("there is no sample %q%s", name, humanize.Suggest(name, names))
}

func spiral(random *rand.Rand, x []float64) float64 {
	arm, radius := float64(random.IntN(2)), 0.3+1.7*random.Float64()
	sin, cos := math.Sincos(math.Pi * (1.5*radius + arm))
	x[0], x[1] = radius*cos+0.04*random.NormFloat64(), radius*sin+0.04*random.NormFloat64()
	return arm
}

func blob(random *rand.Rand, x []float64) float64 {
	class := float64(random.IntN(3))
	sin, cos := math.Sincos(2 * math.Pi * class / 3)
	x[0], x[1] = 2*cos+0.6*random.NormFloat64(), 2*sin+0.6*random.NormFloat64()
	return class
}

func line(random *rand.Rand, x []float64) float64 {
	x[0] = 4*random.Float64() - 2
	return 2*x[0] + 1 + 0.2*random.NormFloat64()
}

func bar(random *rand.Rand, x []float64) float64 {
	const side = 6
	class, at := random.IntN(2), random.IntN(side)
	for i := range x {
		if x[i] = 0.2 * random.NormFloat64(); [2]int{i / side, i % side}[class] == at {
			x[i]++
		}
	}
	return float64(class)
}

func wave(random *rand.Rand, x []float64) float64 {
	class, phase := float64(random.IntN(3)), 2*math.Pi*random.Float64()
	for i := range x {
		x[i] = math.Sin(phase+0.4*(class+1)*float64(i)) + 0.1*random.NormFloat64()
	}
	return class
}

// majority draws until one token is commoner than all the others.
func majority(random *rand.Rand, x []float64) float64 {
	for {
		var counts [4]int
		for i := range x {
			token := random.IntN(len(counts))
			x[i], counts[token] = float64(token), counts[token]+1
		}
		best, ties := 0, 0
		for token, count := range counts {
			if count > counts[best] {
				best, ties = token, 0
			}
			if count == counts[best] {
				ties++
			}
		}
		if ties == 1 {
			return float64(best)
		}
	}
}

// Variables adds the inputs and the labels or targets to g. They store the rows, along a first axis named batch.
func (s Sample) Variables(g *ops.Graph) (inputs, answers ops.Value) {
	random, width := rand.New(rand.NewPCG(1, 1)), s.shape.Size()
	x, y := make([]float64, s.rows*width), make([]float64, s.rows)
	for i := range y {
		y[i] = s.row(random, x[i*width:(i+1)*width])
	}
	variable := func(name string, values []float64, dtype tensor.DType, row ...int) ops.Value {
		for i, value := range values {
			values[i] = math.Round(value*100)/100 + 0 // short in a file, and never -0
		}
		data := tensor.Must(tensor.Must(tensor.New(values, append([]int{s.rows}, row...)...)).Convert(dtype))
		shape := append(ops.Dims{{Name: "batch"}}, ops.Sizes(row...)...)
		return g.Add(ops.Spec{
			Op: "variable", Name: name, Value: data, Fed: data, Attrs: ops.Attrs{"dtype": ops.DType(dtype), "shape": shape},
		}).Output(0)
	}
	if inputs = variable("x", x, s.dtype, s.shape...); s.Classes == 0 {
		return inputs, variable("targets", y, tensor.Float32, 1)
	}
	return inputs, variable("labels", y, tensor.Int32)
}

// Gap is how far Add puts the second variable under the first.
const Gap = 140

// Add returns doc with the sample's two variables at the top level, one under the other, and their ids.
func (s Sample) Add(doc *model.Document, at model.Position) (added *model.Document, inputs, answers string) {
	own, _ := model.FromGraph(s.Variables(ops.NewGraph())) // both are valid
	free := doc.FreeIDs()
	for i, n := range own.Nodes {
		n.ID, n.Position = free(n.ID), &model.Position{X: at.X, Y: at.Y + float64(i*Gap)}
	}
	added = doc.Edit(nil, func(top *model.Body) { top.Nodes = append(top.Nodes, own.Nodes...) })
	// The rows give the batch its size, in place of the one that an imported model was opened with.
	added.Dims = maps.Clone(doc.Dims)
	delete(added.Dims, "batch")
	return added, own.Nodes[0].ID, own.Nodes[1].ID
}
