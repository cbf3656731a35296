package cpu

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("softmax", byInput(floats(fastSoftmax(softmaxKernel(softmax[float32])), softmaxKernel(softmax[float64]))))
	register("logSoftmax", byInput(floats(fastSoftmax(softmaxKernel(logSoftmax[float32])), softmaxKernel(logSoftmax[float64]))))
	registerChecking("oneHot", byOutput(floats(oneHot[float32], oneHot[float64])))
}

// softmaxKernel builds a kernel that rewrites each group, given its greatest element.
func softmaxKernel[T float](rewrite func(out, x []T, g groups, start int, peak float64)) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		g := groupsOf(c)
		return g.each(d, func(l *exec.Launch, _, start int) {
			x := view[T](l.In[0])
			rewrite(view[T](l.Out[0]), x, g, start, float64(groupMax(x, g, start)))
		})
	}
}

func softmax[T float](out, x []T, g groups, start int, peak float64) {
	var sum float64
	for offset := range g.from(start) {
		weight := math.Exp(float64(x[offset]) - peak)
		out[offset] = T(weight)
		sum += weight
	}
	for offset := range g.from(start) {
		out[offset] = T(float64(out[offset]) / sum)
	}
}

func logSoftmax[T float](out, x []T, g groups, start int, peak float64) {
	logSum := math.Log(shiftedSum(x, g, start, peak))
	for offset := range g.from(start) {
		// Subtracting the maximum first keeps logSum from being lost beside a huge x.
		out[offset] = T(float64(x[offset]) - peak - logSum)
	}
}

func oneHot[T float](_ *device, c *ops.Call) exec.Kernel {
	rows, classes := c.Outputs[0].Shape[0], c.Outputs[0].Shape[1]
	return sequence(clearOutput, func(l *exec.Launch) error {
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
