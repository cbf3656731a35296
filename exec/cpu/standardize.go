package cpu

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
)

func init() { register("standardize", byInput(floats(standardize[float32], standardize[float64]))) }

func standardize[T float](d *device, c *ops.Call) exec.Kernel {
	g, epsilon := groupsOf(c), c.Float("epsilon")
	count := g.members.count
	if g.starts.step[0] == 1 && count > 0 {
		return standardizeColumns[T](d, g, epsilon)
	}
	return g.each(d, func(l *exec.Launch, group, start int) {
		out, x := view[T](l.Out[0]), view[T](l.In[0])
		// Two passes: the mean of squares less the square of the mean cancels badly.
		mean := sumGroup[T, float64](x, g, start, 0, count) / float64(count)
		variance := sumSquares(x, g, start, mean) / float64(count)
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

// sumSquares adds up the squared distances of a group's members from centre.
func sumSquares[T float](x []T, g groups, start int, centre float64) (sum float64) {
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			sum += vector.SumSquares(run, centre)
		}
		return sum
	}
	for offset := range g.from(start) {
		deviation := float64(x[offset]) - centre
		sum += deviation * deviation
	}
	return sum
}

// standardizeColumns works on neighbouring groups side by side, which reads memory in order.
func standardizeColumns[T float](d *device, g groups, epsilon float64) exec.Kernel {
	const width, line = 64, 16 // a task has at least a cache line of each row to itself
	count := float64(g.members.count)
	return d.parallelFor(ceilDiv(g.starts.count, line), line*g.members.count, func(l *exec.Launch, from, to int) {
		out, x := view[T](l.Out[0]), view[T](l.In[0])
		for at, end := from*line, min(to*line, g.starts.count); at < end; {
			where, n := g.starts.run(at, min(end, at+width))
			var means, scales [width]float64
			sumGroups(means[:n], x, g, at, 0, g.members.count)
			for i := range n {
				means[i] /= count
			}
			for offset := range g.from(where[0]) {
				for i, v := range x[offset:][:n] {
					scales[i] += (float64(v) - means[i]) * (float64(v) - means[i])
				}
			}
			for i := range n {
				variance := scales[i] / count
				view[T](l.Out[1])[at+i], view[T](l.Out[2])[at+i], scales[i] = T(means[i]), T(variance), 1/math.Sqrt(variance+epsilon)
			}
			for offset := range g.from(where[0]) {
				row := out[offset:][:n]
				for i, v := range x[offset:][:n] {
					row[i] = T((float64(v) - means[i]) * scales[i])
				}
			}
			at += n
		}
	})
}
