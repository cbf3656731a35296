package profiler

import (
	"slices"
	"strings"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// share is the part of a step that is one node's.
type share struct {
	step       int
	fraction   float64
	operations float64
}

// builder traces the times of steps back to the user's nodes.
type builder struct {
	*Report
	recorded *recorder
	checked  *model.Checked
	shares   map[*ops.Node][]share
}

func newReport(r *recorder, compile exec.Options, checked *model.Checked, compiling time.Duration) *Report {
	b := &builder{&Report{Runs: r.runs}, r, checked, map[*ops.Node][]share{}}
	b.Total, b.Spread = durations(r.series(func(s *sample) float64 { return float64(s.total) }))
	for i := range r.steps {
		b.addStep(i)
	}
	b.addNodes(compile)
	b.addOps()
	b.addGroups()
	b.addOverheads(compiling)
	b.Timeline, b.Peak = make([]Event, len(r.events)), b.event(r.peak)
	for i, s := range r.events {
		b.Timeline[i] = b.event(s)
	}
	return b.Report
}

func (b *builder) event(s stretch) Event {
	e := Event{Start: s.Start, Took: s.Took, Live: s.Live}
	switch {
	case s.spans != 1:
		e.Name = humanize.Count(s.spans, "step")
	case s.Activity != exec.Compute:
		e.Name, e.Op = b.Steps[s.Step].Name, activityNames[s.Activity]
	default:
		e.Name, e.Op, e.Nodes = b.Steps[s.Step].Name, b.Steps[s.Step].Op, b.Steps[s.Step].Nodes
	}
	return e
}

func durations(nanoseconds []float64) (median, spread time.Duration) {
	m, s := summarize(nanoseconds)
	return time.Duration(m), time.Duration(s)
}

func title(n *ops.Node) string { return strings.Join(n.Path(), " › ") }

// shown returns n or, for a node that the document does not have, the loop or case around it.
func (b *builder) shown(n *ops.Node) *ops.Node {
	for b.checked != nil && b.checked.EntryOf(n) == nil && n.Parent() != nil {
		n = n.Parent().Owner()
	}
	return n
}

// addStep divides a step among its nodes by their arithmetic, counting at least one operation for each element made.
func (b *builder) addStep(index int) {
	step := b.recorded.steps[index]
	row := Row{Op: step.Label}
	row.Median, row.Spread = durations(b.recorded.series(func(s *sample) float64 { return float64(s.took[index]) }))
	calls := b.recorded.series(func(s *sample) float64 { return float64(s.calls[index]) })
	if usual, _ := summarize(calls); slices.Max(calls) > 0 {
		row.Calls = max(1, int(usual))
	}
	row.Bytes = step.Bytes * int64(row.Calls)

	own, whole := map[*ops.Node]share{}, 0.0
	for _, part := range step.Parts {
		n := b.shown(part.Node)
		s, seen := own[n]
		if !seen {
			row.Nodes = append(row.Nodes, n)
		}
		operations, elements := costOf(part.Call)
		weight := max(operations, elements, 1)
		own[n], whole = share{index, s.fraction + weight, s.operations + operations*float64(row.Calls)}, whole+weight
	}
	for _, n := range row.Nodes {
		s := own[n]
		s.fraction /= whole
		b.shares[n], row.Operations = append(b.shares[n], s), row.Operations+s.operations
	}
	switch row.Name = title(row.Nodes[0]); {
	case step.Folded && row.Calls == 0:
		row.Fate = Folded
	case len(row.Nodes) > 1:
		row.Fate = Fused
	}
	b.Steps = append(b.Steps, row)
}

func costOf(call *ops.Call) (operations, elements float64) {
	unknown := func(o ops.Operand) bool { return o.Stack > 0 || !o.Shape.Known() }
	if call == nil || call.Def.Cost == nil || slices.ContainsFunc(call.Inputs, unknown) || slices.ContainsFunc(call.Outputs, unknown) {
		return 0, 0
	}
	return call.Def.Cost(call), float64(call.Outputs[0].Shape.Size())
}

func (b *builder) addNodes(compile exec.Options) {
	twins := newTwins()
	folded := func(s share) bool { return b.Steps[s.step].Fate == Folded && b.recorded.warmUp.calls[s.step] > 0 }
	for _, n := range nodesOf(compile) {
		twin := twins.note(n, b.shares[n] != nil)
		if b.shown(n) != n {
			continue
		}
		row := b.total([]*ops.Node{n})
		row.Name, row.Op = title(n), n.Op()
		switch {
		case row.Calls > 0:
			b.noteFusion(&row)
		case slices.ContainsFunc(b.shares[n], folded):
			row.Fate = Folded
		case b.shares[n] != nil || compile.Plain:
			continue
		case twin != nil:
			row.Fate, row.Into = Merged, title(twin)
		default:
			row.Fate = Dropped
		}
		b.Nodes = append(b.Nodes, row)
	}
}

// noteFusion names the slowest of the steps that a node shares.
func (b *builder) noteFusion(row *Row) {
	slowest := time.Duration(-1)
	for _, s := range b.shares[row.Nodes[0]] {
		if step := b.Steps[s.step]; step.Fate == Fused && step.Calls > 0 && step.Median > slowest {
			row.Fate, row.Into, slowest = Fused, step.Op, step.Median
		}
	}
}

// total adds up the nodes' shares of the steps.
func (b *builder) total(nodes []*ops.Node) Row {
	row := Row{Nodes: nodes}
	times, sharers := make([]float64, len(b.recorded.samples)), map[int]int{}
	for _, n := range nodes {
		counted, calls, bytes := false, 0, int64(0)
		for _, s := range b.shares[n] {
			step := &b.Steps[s.step]
			if step.Calls == 0 {
				continue
			}
			// A node's other steps are the rest of its expansion, or the joints of its loop.
			if !counted {
				calls, counted = step.Calls, true
			}
			row.Median += time.Duration(s.fraction * float64(step.Median))
			bytes += int64(s.fraction * float64(step.Bytes))
			row.Operations += s.operations
			sharers[s.step]++
			for run, sample := range b.recorded.samples {
				times[run] += s.fraction * float64(sample.took[s.step])
			}
		}
		// A node of a narrow type is charged for its own types, and not for the wide copies that it may be computed in.
		if own, known := bytesOf(n.Call()); known && n.Call().IsNarrow() {
			bytes = min(bytes, own*int64(calls))
		}
		row.Calls, row.Bytes = row.Calls+calls, row.Bytes+bytes
	}
	for step, count := range sharers {
		row.Estimated = row.Estimated || count < len(b.Steps[step].Nodes)
	}
	_, row.Spread = durations(times)
	return row
}

// bytesOf adds up the sizes of a call's inputs and results.
func bytesOf(call *ops.Call) (bytes int64, known bool) {
	for _, o := range slices.Concat(call.Inputs, call.Outputs) {
		if !o.Shape.Known() {
			return 0, false
		}
		if o.Wired {
			bytes += int64(o.Shape.Size()) * int64(o.DType.Size())
		}
	}
	return bytes, true
}

func (b *builder) addOverheads(compiling time.Duration) {
	warmUp := &b.recorded.warmUp
	once := func(name string, took time.Duration, calls int) {
		if calls > 0 {
			b.Overheads = append(b.Overheads, Row{Name: name, Median: max(took, 0), Calls: calls, Fate: Folded})
		}
	}
	var each [exec.Download + 1]Row
	for _, activity := range []exec.Activity{exec.Upload, exec.Download, exec.Prepare} {
		row := Row{Name: activityNames[activity]}
		row.Median, row.Spread = durations(b.recorded.series(func(s *sample) float64 { return float64(s.other[activity].took) }))
		calls, _ := summarize(b.recorded.series(func(s *sample) float64 { return float64(s.other[activity].calls) }))
		if row.Calls = int(calls); row.Calls > 0 {
			b.Overheads = append(b.Overheads, row)
		}
		each[activity] = row
	}
	rest := b.Total
	for _, row := range slices.Concat(b.Nodes, b.Overheads) {
		rest -= row.Median
	}
	// A stall falls on another step in each run, so it is in the median of the runs and in that of no step.
	if rest > b.Total/100 {
		b.Overheads = append(b.Overheads, Row{Name: "stalls, and starting the run", Median: rest, Calls: 1})
	}
	once("compile the plan", compiling, 1)
	for _, first := range []struct {
		name     string
		activity exec.Activity
	}{{"compile kernels", exec.Prepare}, {"copy weights to the device", exec.Upload}} {
		spent, usual := warmUp.other[first.activity], each[first.activity]
		once(first.name, spent.took-usual.Median, spent.calls-usual.Calls)
	}
	var folding time.Duration
	var folded int
	for i, step := range b.recorded.steps {
		if step.Folded {
			folding, folded = folding+warmUp.took[i], folded+warmUp.calls[i]
		}
	}
	once("fold constants and pack weights", folding, folded)
}

var activityNames = [...]string{
	exec.Prepare: "prepare kernels for new sizes", exec.Upload: "copy to the device", exec.Download: "copy from the device",
}
