package feed

import (
	"errors"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Ambiguity is the error for a variable's table that can be read in two ways, when nothing settles which.
type Ambiguity struct {
	*tensorfile.Question
	Variable *model.Node
}

// Answered returns f with one of the question's answers in it.
func (a *Ambiguity) Answered(f model.Feed, answer tensorfile.Answer) model.Feed {
	*a.Option.In((*tensorfile.Table)(&f.Table)) = answer.Value
	return f
}

// Settle returns the reading of each input of one run: that which fits the variable's shape, with the sizes that the
// other inputs give to named dimensions, or else those in dims. Where that leaves several, its Err is an *Ambiguity.
func Settle(inputs []Input, dims map[string]int) []tensorfile.Reading {
	return settle(inputs, dims, func(declared ops.Dims, shape tensor.Shape, sizes map[string]int) bool {
		return declared == nil || declared.Bind(shape, sizes) == nil
	})
}

// SettleRows is Settle for rows to take batches from. All have one length, whatever the variables' first axes are.
func SettleRows(inputs []Input) []tensorfile.Reading {
	return settle(inputs, nil, func(declared ops.Dims, shape tensor.Shape, sizes map[string]int) bool {
		if len(shape) == 0 || (ops.Dims{{Name: "rows"}}).Bind(shape[:1], sizes) != nil {
			return false
		}
		if len(declared) == 0 {
			return true
		}
		row := declared[1:].Resolve(nil)
		return row.Known() && row.Size() == shape[1:].Size() || declared[1:].Bind(shape[1:], map[string]int{}) == nil
	})
}

// fitter reports whether data of a shape can feed a variable, and records in sizes what that settles for the other variables.
type fitter func(declared ops.Dims, shape tensor.Shape, sizes map[string]int) bool

// candidates has what is left of each input's readings.
type candidates struct {
	fits     fitter
	declared []ops.Dims
	readings []tensorfile.Readings
}

func settle(inputs []Input, dims map[string]int, fits fitter) []tensorfile.Reading {
	c := candidates{fits: fits}
	for _, in := range inputs {
		_, declared := in.Variable.Declared()
		c.declared, c.readings = append(c.declared, declared), append(c.readings, in.Readings)
	}
	c.agree()
	// Weaker evidence comes after, and one input at a time, since what it settles may settle others.
	for _, weigh := range []func(i int) tensorfile.Readings{
		func(i int) tensorfile.Readings {
			return c.readings[i].Narrow(func(shape tensor.Shape) bool { return fits(c.declared[i], shape, copyOf(dims)) })
		},
		func(i int) tensorfile.Readings { return c.readings[i].Presume() },
	} {
		for i := range inputs {
			if left := weigh(i); len(left) < len(c.readings[i]) {
				c.readings[i] = left
				c.agree()
			}
		}
	}
	results := make([]tensorfile.Reading, len(inputs))
	for i, in := range inputs {
		results[i] = c.readings[i].Result()
		if question, open := errors.AsType[*tensorfile.Question](results[i].Err); open {
			results[i].Err = &Ambiguity{question, in.Variable}
		}
	}
	return results
}

func copyOf(sizes map[string]int) map[string]int { return maps.Collect(maps.All(sizes)) }

// agree rules out the readings that do not fit their variable, or that no reading of some other input goes with.
func (c *candidates) agree() {
	for narrowed := true; narrowed; {
		narrowed = false
		for i, readings := range c.readings {
			if len(readings) > 1 {
				c.readings[i] = readings.Narrow(func(shape tensor.Shape) bool { return c.fitsWithOthers(i, shape) })
				narrowed = narrowed || len(c.readings[i]) < len(readings)
			}
		}
	}
}

func (c *candidates) fitsWithOthers(i int, shape tensor.Shape) bool {
	sizes := map[string]int{}
	if !c.fits(c.declared[i], shape, sizes) {
		return false
	}
	for other, readings := range c.readings {
		canHave := func(sizes map[string]int) bool {
			return slices.ContainsFunc(readings, func(r tensorfile.Reading) bool {
				return r.Tensor == nil || c.fits(c.declared[other], r.Tensor.Shape(), copyOf(sizes))
			})
		}
		// An input that is wrong by itself is no evidence.
		if other != i && !canHave(sizes) && canHave(nil) {
			return false
		}
	}
	return true
}
