// Package profiler times a plan, whole or node by node.
//
// Every measurement follows a warm-up run, which prepares kernels and buffers.
// A node's time is its own, over all passes: a loop's does not include its body's.
package profiler

import (
	"context"
	"errors"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
)

// Report is where a plan's time goes.
type Report struct {
	// Total is the median time of a run.
	Total time.Duration
	// Nodes is in the order that they first ran.
	Nodes []Node

	// events are the steps of the last run.
	events []event
}

// Node is one node's part in a run.
type Node struct {
	Node   *ops.Node
	Median time.Duration
	// Calls counts the times that it ran in the last run.
	Calls int
}

// Operations returns the arithmetic operations in all the node's calls, or 0 if its sizes are known only when it runs.
func (n Node) Operations() float64 {
	call := n.Node.Call()
	unknown := func(o ops.Operand) bool { return !o.Shape.Known() }
	if call.Def.Cost == nil || slices.ContainsFunc(call.Inputs, unknown) || slices.ContainsFunc(call.Outputs, unknown) {
		return 0
	}
	return call.Def.Cost(call) * float64(n.Calls)
}

// Bytes returns the size of the node's results, leaving out stacks and unknown sizes.
func (n Node) Bytes() (bytes int64) {
	for _, out := range n.Node.Call().Outputs {
		if out.Stack == 0 && out.Shape.Known() {
			bytes += int64(out.Shape.Size() * out.DType.Size())
		}
	}
	return bytes
}

// Time returns the median time of whole runs.
func Time(ctx context.Context, plan *exec.Plan, run exec.Run, runs int) (time.Duration, error) {
	return repeat(plan, run, runs, func(m *exec.Machine, _ int) error { return m.Finish(ctx) })
}

// Profile times each node. Give it a plain plan to see every node.
func Profile(ctx context.Context, plan *exec.Plan, run exec.Run, runs int) (*Report, error) {
	report := &Report{}
	rows := map[*ops.Node]int{}
	var times [][]float64 // for each row, for each run
	total, err := repeat(plan, run, runs, func(m *exec.Machine, number int) error {
		if number == warmUp {
			return m.Finish(ctx)
		}
		report.events = report.events[:0]
		for i := range report.Nodes {
			report.Nodes[i].Calls = 0
		}
		for start, before := time.Now(), time.Duration(0); m.Next() != nil; {
			n := m.Next()
			if err := m.Step(ctx); err != nil {
				return err
			}
			row, seen := rows[n]
			if !seen {
				row, rows[n] = len(times), len(times)
				times, report.Nodes = append(times, make([]float64, runs)), append(report.Nodes, Node{Node: n})
			}
			now := time.Since(start)
			times[row][number] += float64(now - before)
			report.Nodes[row].Calls++
			if len(report.events) < mostEvents {
				report.events = append(report.events, event{n, before, now - before})
			}
			before = now
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	report.Total = total
	for row := range report.Nodes {
		report.Nodes[row].Median = median(times[row])
	}
	return report, nil
}

const warmUp = -1

// repeat calls finish for the warm-up and then for each run, and returns the median time of those.
func repeat(plan *exec.Plan, run exec.Run, runs int, finish func(m *exec.Machine, number int) error) (time.Duration, error) {
	if runs < 1 {
		return 0, errors.New("there must be at least one run")
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	var times []float64
	for number := warmUp; number < runs; number++ {
		began := time.Now()
		if err := machine.Start(run); err != nil {
			return 0, err
		}
		if err := finish(machine, number); err != nil {
			return 0, err
		}
		times = append(times, float64(time.Since(began)))
		run.Number++
	}
	return median(times[1:]), nil
}

func median(nanoseconds []float64) time.Duration {
	slices.Sort(nanoseconds)
	return time.Duration(stat.Quantile(0.5, stat.Empirical, nanoseconds, nil))
}
