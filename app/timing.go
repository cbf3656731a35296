package app

import (
	"context"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

// nodeTime is a node's time in the last run or profile.
type nodeTime struct {
	profiler.Node
	entry *model.Entry
	// inclusive adds the time of all that is in the node's bodies.
	inclusive time.Duration
}

func timesOf(checked *model.Checked, own map[*ops.Node]time.Duration, calls map[*ops.Node]int) map[string]nodeTime {
	inclusive := map[*model.Entry]time.Duration{}
	for n, took := range own {
		for entry := checked.EntryOf(n); entry != nil; entry = entry.Scope.Owner {
			inclusive[entry] += took
		}
	}
	times := make(map[string]nodeTime, len(inclusive))
	for entry, total := range inclusive {
		times[keyOf(entry)] = nodeTime{profiler.Node{Node: entry.Op, Median: own[entry.Op], Calls: calls[entry.Op]}, entry, total}
	}
	return times
}

// profile times each node over as many runs as fit in about a second.
func (e *editor) profile() {
	const budget, mostRuns = time.Second, 100
	if e.run.busy() {
		return
	}
	e.whenRunnable(func(checked *model.Checked, nodes []*ops.Node, device exec.Device, run exec.Run) {
		e.occupy("Profiling…", func(ctx context.Context) func() {
			plan, err := exec.Compile(device, exec.Options{Keep: unused(nodes), Feeds: run.Feeds, Plain: true})
			var report *profiler.Report
			runs := 1
			if err == nil {
				report, err = profiler.Profile(ctx, plan, run, runs)
			}
			if err == nil && report.Total < budget/2 {
				runs = int(min(budget/max(report.Total, 1), mostRuns))
				report, err = profiler.Profile(ctx, plan, run, runs)
			}
			return func() {
				if err != nil {
					e.failed(checked, err)
					return
				}
				e.showProfile(checked, report)
				e.tell("A run takes %s, the median of %d", human.Duration(report.Total), runs)
			}
		})
	})
}

// unused returns the results of the top-level nodes that no other uses. Keeping only those lets buffers be reused, as in a real run.
func unused(nodes []*ops.Node) (values []ops.Value) {
	used := map[*ops.Node]bool{}
	for _, n := range nodes {
		for _, v := range n.Operands() {
			used[v.Node()] = true
		}
	}
	for _, n := range nodes {
		if !used[n] && n.Parent() == nil {
			values = append(values, n.Output(0))
		}
	}
	return values
}

func (e *editor) showProfile(checked *model.Checked, report *profiler.Report) {
	own, calls := map[*ops.Node]time.Duration{}, map[*ops.Node]int{}
	for _, n := range report.Nodes {
		own[n.Node], calls[n.Node] = n.Median, n.Calls
	}
	e.run.times = timesOf(checked, own, calls)
	e.bottom.tabs.Select(profileTab)
}
