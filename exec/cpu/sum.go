package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	for _, op := range []string{"sum", "mean", "sumLike", "repeatGradient"} {
		register(op, byInput(numbers(sum[float32, float64], sum[float64, float64],
			sum[int32, int64], sum[int64, int64], sum[uint64, int64])))
	}
}

const (
	// sumWidth is how many neighbouring groups are added up side by side.
	sumWidth = 256
	// With fewer than fewTasks to share out, each group is also cut into as many splits.
	fewTasks = 16
)

func sum[T number, Wide wide](d *device, c *ops.Call) exec.Kernel {
	g, divisor := groupsOf(c), Wide(1)
	if c.Def.Name == "mean" {
		divisor = Wide(g.members.count)
	}
	count, members, width := g.starts.count, g.members.count, 1
	if g.starts.step[0] == 1 && members > 0 {
		width = sumWidth
	}
	splits := min(fewTasks, count*members/grain, members)
	if splits < 2 || count >= fewTasks*width {
		return d.parallelFor(ceilDiv(count, width), members*min(width, count), func(l *exec.Launch, from, to int) {
			out, x := view[T](l.Out[0]), view[T](l.In[0])
			var sums [sumWidth]Wide
			for at, end := from*width, min(to*width, count); at < end; at += sumWidth {
				some := sums[:min(sumWidth, end-at)]
				sumGroups(some, x, g, at, 0, members)
				for i, sum := range some {
					out[at+i] = T(sum / divisor)
				}
			}
		})
	}
	start := func(split int) int { return members/splits*split + min(split, members%splits) }
	partial := make([]Wide, splits*count)
	return sequence(d.tasks(splits, func(l *exec.Launch, _, split int) {
		// Sums are made apart, since neighbouring splits' may share a cache line.
		var sums [sumWidth]Wide
		for at := 0; at < count; at += sumWidth {
			some := sums[:min(sumWidth, count-at)]
			sumGroups(some, view[T](l.In[0]), g, at, start(split), start(split+1))
			copy(partial[split*count+at:], some)
		}
	}), func(l *exec.Launch) error {
		for split := 1; split < splits; split++ {
			vector.Accumulate(partial, partial[split*count:][:count])
		}
		for i, sum := range partial[:count] {
			view[T](l.Out[0])[i] = T(sum / divisor)
		}
		return nil
	})
}

// sumGroups sets sums to the totals of members [from, to) of the groups from first on.
func sumGroups[T number, Wide wide](sums []Wide, x []T, g groups, first, from, to int) {
	clear(sums)
	if n := g.members.count; n < shortRun && g.starts.step[0] == n && g.inRuns() && g.members.length == n && len(g.starts.sizes) == 0 {
		for i := range sums {
			for _, v := range x[(first+i)*n:][from:to] {
				sums[i] += Wide(v)
			}
		}
		return
	}
	if g.starts.step[0] != 1 {
		for i := range sums {
			sums[i] = sumGroup[T, Wide](x, g, g.starts.at(first+i), from, to)
		}
		return
	}
	// Neighbouring groups go side by side, which reads memory in order.
	for len(sums) > 0 {
		start, n := g.starts.run(first, first+len(sums))
		for at := from; at < to; {
			where, rows := g.members.run(at, to)
			addRows(sums[:n], x[start[0]+where[0]:], rows, g.members.step[0])
			at += rows
		}
		sums, first = sums[n:], first+n
	}
}

// addRows adds to sums some rows of x that lie stride apart.
func addRows[T number, Wide wide](sums []Wide, x []T, rows, stride int) {
	n, row := len(sums), 0
	// Short rows that follow one another are taken several at a time, as one long row.
	if several := sumWidth / n; stride == n && several > 1 && rows >= 4*several {
		var long [sumWidth]Wide
		for ; row+several <= rows; row += several {
			vector.Accumulate(long[:], x[row*n:][:several*n])
		}
		for i := range several {
			vector.Accumulate(sums, long[i*n:][:n])
		}
	}
	for ; row < rows; row++ {
		vector.Accumulate(sums, x[row*stride:][:n])
	}
}

// sumGroup adds up members [from, to) of the group that begins at start.
func sumGroup[T number, Wide wide](x []T, g groups, start, from, to int) (sum Wide) {
	for step := g.members.step[0]; from < to; {
		where, n := g.members.run(from, to)
		if offset := start + where[0]; step == 1 {
			sum += vector.Sum[Wide](x[offset : offset+n])
		} else {
			for i := range n {
				sum += Wide(x[offset+i*step])
			}
		}
		from += n
	}
	return sum
}
