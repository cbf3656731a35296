package feed

import (
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Unfed reports whether e is a valid variable with neither a value nor data.
func Unfed(c *model.Checked, e *model.Entry) bool {
	return e.Op != nil && e.Node.Op == "variable" && e.Node.Value == nil && c.Feeds[e.Op.Output(0)] == nil
}

// Zeros returns zeros of a valid variable's type.
func Zeros(variable *model.Entry) (*tensor.Tensor, error) {
	t := variable.Op.Output(0).Type()
	if err := memory.Check(int64(t.Shape.Size() * t.DType.Size())); err != nil {
		return nil, variable.Op.Errorf("%v %w", t, err)
	}
	return tensor.Zeros(t.DType, t.Shape...), nil
}

// Random returns Gaussian numbers of a valid variable's type. Indices and class
// numbers are kept in range, other integers are 0 or 1, and a string is a letter.
func Random(c *model.Checked, variable *model.Entry, seed uint64) (*tensor.Tensor, error) {
	return Randomizer(c, seed)(variable)
}

// Randomizer returns Random for many variables, looking through the graph only once.
func Randomizer(c *model.Checked, seed uint64) func(variable *model.Entry) (*tensor.Tensor, error) {
	indices := Indices(c)
	return func(variable *model.Entry) (*tensor.Tensor, error) {
		return draw(variable, seed, indices[variable.Op.Output(0)].Count)
	}
}

func draw(variable *model.Entry, seed uint64, choices int) (*tensor.Tensor, error) {
	data, err := Zeros(variable)
	if err != nil {
		return nil, err
	}
	name := fnv.New64a()
	_, _ = name.Write(variable.JSONPath()) // a hash never fails
	random := rand.New(rand.NewPCG(seed, name.Sum64()))
	dtype := data.DType()
	if dtype == tensor.String {
		texts := make([]string, data.Len())
		for i := range texts {
			texts[i] = string(rune('a' + random.IntN(26)))
		}
		return tensor.Strings(texts, data.Shape()...)
	}
	if choices == 0 && !dtype.IsFloat() {
		choices = 2
	}
	lowest, highest := dtype.Range()
	for i := range data.Len() {
		value := random.NormFloat64()
		if choices > 0 {
			value = float64(random.IntN(int(min(float64(choices), wholeNumbers(dtype)))))
		} else if lowest > 0 {
			value = math.Abs(value)
		}
		data.SetBits(i, dtype.FromFloat(min(max(value, lowest), highest)))
	}
	return data, nil
}

// wholeNumbers returns how many of them a type holds from 0 upwards, with none left out.
func wholeNumbers(dtype tensor.DType) float64 {
	_, highest := dtype.Range()
	if dtype.IsFloat() {
		highest = min(highest, 2/dtype.Epsilon())
	}
	return highest + 1
}

// Index is what a value picks from.
type Index struct {
	// Count is how many there are to pick from, at the node User.
	Count int
	User  *model.Entry
	// Partial says that User reads only a slice of the value, so the rest may hold anything.
	Partial bool
}

// Indices returns the values that are indices or class numbers, each with the use that leaves it the fewest choices.
func Indices(c *model.Checked) map[ops.Value]Index {
	choices := map[ops.Value]Index{}
	for _, e := range c.Entries {
		if e.Op == nil || len(e.Op.Inputs()) < 2 {
			continue
		}
		size, shape, v := 0, e.Op.Inputs()[0].Type().Shape, e.Op.Inputs()[1]
		switch {
		case e.Node.Is(ops.Gather):
			axis, _ := geom.Axis(e.Op.Call().Int("axis"), len(shape))
			size = shape[axis]
		case e.Node.Op == "crossEntropy" && v.Type().Rank() == 1:
			size = shape[1]
		case e.Node.Op == "oneHot":
			size, v = v.Type().Shape[1], e.Op.Inputs()[0]
		}
		partial := false
		for size > 0 && passesIndexOn(v.Node()) {
			v, partial = v.Node().Inputs()[0], partial || v.Node().Op() == "slice"
		}
		if size > 0 && (choices[v].Count == 0 || size < choices[v].Count) {
			choices[v] = Index{size, e, partial}
		}
	}
	return choices
}

// passesIndexOn reports whether an index stays in range through n.
func passesIndexOn(n *ops.Node) bool {
	return n.Is(ops.Identity|ops.Reshape) || n.Op() == "cast" || n.Op() == "transpose" || n.Op() == "slice"
}
