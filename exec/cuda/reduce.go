package cuda

import (
	"math/bits"
	"slices"

	"github.com/gradwire/gradwire/exec/internal/reduction"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	warp = 32
	// mostThreads is the largest block, as in team.cuh.
	mostThreads = 1024
	// eachLane is how many elements a member of a team is meant to have: those that normalize.cu keeps in registers.
	eachLane = 8
	// enoughThreads fills the largest GPU. It is not asked of the GPU, so that all give the same sums.
	enoughThreads = 1 << 18
)

// reducers names the structs of reduce.cu.
var reducers = map[string]string{
	"sum": "Sum<false>", "sumLike": "Sum<false>", "repeatGradient": "Sum<false>", "mean": "Sum<true>", "prod": "Product",
	"maxElement": "Extreme<true>", "minElement": "Extreme<false>", "argmax": "Locate<true>", "argmin": "Locate<false>",
}

func init() {
	for op := range reducers {
		register(op, reduce)
	}
	for _, op := range []string{"softmax", "logSoftmax", "logSumExp"} {
		register(op, func(p *program, c *ops.Call) {
			p.normalize(c, groupsOf(c), args(input(0), place{}, place{}, output(0), place{}, place{}).float(0))
		})
	}
	register("standardize", func(p *program, c *ops.Call) {
		p.normalize(c, groupsOf(c), args(input(0), place{}, place{}, output(0), output(1), output(2)).float(c.Float("epsilon")))
	})
	register("layerNorm", func(p *program, c *ops.Call) {
		rows := newGroups(c.Inputs[0].Shape, []int{c.Inputs[0].Rank() - 1})
		p.normalize(c, rows, args(input(0), input(1), input(2), output(0), place{}, place{}).float(c.Float("epsilon")))
	})
	register("cumsum", cumsum)
}

// groups splits a tensor into the sets of elements that differ only along some axes, and gives each a team of threads. See team.cuh.
type groups struct {
	starts, members walk
	lanes, spacing  int
}

func newGroups(shape tensor.Shape, axes []int) groups {
	var kept, reduced []int
	for i := range shape {
		if slices.Contains(axes, i) {
			reduced = append(reduced, i)
		} else {
			kept = append(kept, i)
		}
	}
	starts, members := geom.Dense(shape).Permuted(kept...), geom.Dense(shape).Permuted(reduced...)
	g := groups{starts: newWalk(starts.Shape, starts.Strides), members: newWalk(members.Shape, members.Strides), spacing: 1}
	// Eight floats fill the least that memory delivers.
	const leastRun = 8
	size := g.members.count
	g.lanes = max(powerOfTwo(partsOf(size, eachLane)), min(powerOfTwo(size), leastRun))
	if side := g.starts.axis(0); side.strides[0] == 1 {
		g.spacing, g.lanes = min(powerOfTwo(side.size), warp), powerOfTwo(partsOf(size, eachLane))
	}
	g.lanes = min(g.lanes, mostThreads/g.spacing)
	return g
}

// powerOfTwo returns the least that is at least n.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// groupsOf groups the first input as the op and its attributes say.
func groupsOf(c *ops.Call) groups { return newGroups(reduction.Axes(c)) }

// launchTeams runs a kernel whose last argument is the groups, with parts teams for each.
func (p *program) launchTeams(s source, g groups, parts int, a *arguments) {
	startRank, memberRank := g.starts.rank(2), g.members.rank(1)
	a.ints(g.starts.count, g.members.count, g.lanes, g.spacing).walk(g.starts, startRank).walk(g.members, memberRank)
	total := roundUp(g.starts.count*parts, g.spacing) * g.lanes
	threads := max(g.lanes*g.spacing, min(roundUp(total, warp), blockSize))
	p.launch(s.with(constant("StartRank", startRank), constant("MemberRank", memberRank)), partsOf(total, threads), threads, a)
}

func reduce(p *program, c *ops.Call) {
	// tallySize is that of the largest Tally. A lane has longLane elements before a second launch pays.
	const tallySize, longLane = 16, 32
	s, g := reduceSource.with(alias("T", c.Inputs[0].DType), macro("REDUCER", reducers[c.Def.Name])), groupsOf(c)
	count, size := g.starts.count, g.members.count
	// Where the groups alone fill the GPU, small teams spend less time joining.
	for g.lanes*g.spacing > warp && count*g.lanes > enoughThreads {
		g.lanes /= 2
	}
	parts := min(enoughThreads/(count*g.lanes), size/(g.lanes*longLane))
	if parts <= 1 {
		p.launchTeams(s, g, 1, args(input(0), place{}, output(0), place{}).ints(size, 1, size).divisors(count))
		return
	}
	tallies := p.reserveFor(count, parts, tallySize)
	p.launchTeams(s, g, parts,
		args(input(0), place{}, place{}, tallies).ints(size, parts, roundUp(partsOf(size, parts), warp)).divisors(count))
	p.launchTeams(s, newGroups(tensor.Shape{count, parts}, []int{1}),
		1, args(place{}, tallies, output(0), place{}).ints(size, 1, parts).divisors(count))
}

func (p *program) normalize(c *ops.Call, g groups, a *arguments) {
	p.launchTeams(normalizeSource.with(alias("T", c.Inputs[0].DType), macro("OP", c.Def.Name)), g, 1, a)
}

func cumsum(p *program, c *ops.Call) {
	g, first := groupsOf(c), 0
	if c.Bool("reverse") && g.members.count > 1 {
		stride := &g.members.axes[0].strides[0]
		first, *stride = (g.members.count-1)**stride, -*stride
	}
	p.launchTeams(cumsumSource.with(alias("T", c.Inputs[0].DType)), g, 1,
		args(input(0), output(0)).ints(first, partsOf(g.members.count, g.lanes)).flag(c.Bool("exclusive")))
}
