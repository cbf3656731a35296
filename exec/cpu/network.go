package cpu

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("softmax", byInput(fastSoftmax(normalizing(softmax[float32])), normalizing(softmax[float64])))
	register("logSoftmax", byInput(fastSoftmax(normalizing(logSoftmax[float32])), normalizing(logSoftmax[float64])))
	register("standardize", byInput(standardize[float32], standardize[float64]))
	registerChecking("oneHot", byOutput(oneHot[float32], oneHot[float64]))
}

// normalizing builds a kernel that rewrites each group, given its greatest element.
func normalizing[T float](rewrite func(out, x []T, g groups, start int, top float64)) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		g := groupsOf(c)
		return g.each(d, func(l *exec.Launch, _, start int) {
			x := view[T](l.In[0])
			rewrite(view[T](l.Out[0]), x, g, start, float64(greatest(x, g, start)))
		})
	}
}

func softmax[T float](out, x []T, g groups, start int, top float64) {
	var sum float64
	for offset := range g.from(start) {
		weight := math.Exp(float64(x[offset]) - top)
		out[offset] = T(weight)
		sum += weight
	}
	for offset := range g.from(start) {
		out[offset] = T(float64(out[offset]) / sum)
	}
}

func logSoftmax[T float](out, x []T, g groups, start int, top float64) {
	logSum := math.Log(shiftedSum(x, g, start, top))
	for offset := range g.from(start) {
		// Subtracting top first keeps logSum from being lost beside a huge x.
		out[offset] = T(float64(x[offset]) - top - logSum)
	}
}

func standardize[T float](d *device, c *ops.Call) exec.Kernel {
	g, epsilon := groupsOf(c), c.Float("epsilon")
	count := g.members.count
	return g.each(d, func(l *exec.Launch, group, start int) {
		out, x := view[T](l.Out[0]), view[T](l.In[0])
		// Two passes: the mean of squares less the square of the mean cancels badly.
		mean := total[T, float64](x, g, start, 0, count) / float64(count)
		variance := squares(x, g, start, mean) / float64(count)
		scale := 1 / math.Sqrt(variance+epsilon)
		if g.inRuns() {
			for offset, run := range runs(x, g, start) {
				vector.Rescale(out[offset:], run, mean, scale)
			}
		} else {
			for offset := range g.from(start) {
				out[offset] = T((float64(x[offset]) - mean) * scale)
			}
		}
		view[T](l.Out[1])[group], view[T](l.Out[2])[group] = T(mean), T(variance)
	})
}

// squares adds up the squared distances of a group's members from centre.
func squares[T float](x []T, g groups, start int, centre float64) (sum float64) {
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			sum += vector.Squares(run, centre)
		}
		return sum
	}
	for offset := range g.from(start) {
		deviation := float64(x[offset]) - centre
		sum += deviation * deviation
	}
	return sum
}

func oneHot[T float](_ *device, c *ops.Call) exec.Kernel {
	rows, classes := c.Outputs[0].Shape[0], c.Outputs[0].Shape[1]
	return then(clearOutput, func(l *exec.Launch) error {
		labels, err := tensor.FromBytes(c.Inputs[0].DType, l.In[0].Host, rows)
		for row := 0; row < rows && err == nil; row++ {
			class := labels.Float(row)
			if class != math.Trunc(class) || class < 0 || class >= float64(classes) {
				return fmt.Errorf("the label %s in row %d is not a class number from 0 to %d", labels.Text(row), row, classes-1)
			}
			view[T](l.Out[0])[row*classes+int(class)] = 1
		}
		return err
	})
}
