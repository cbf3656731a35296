// Package profiletable lays a profile out as rows and columns, alike for the terminal and the window.
package profiletable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/profiler"
)

// View is what the rows stand for.
type View string

// The views.
const (
	ByNode  View = "node"
	ByOp    View = "op"
	ByGroup View = "group"
	ByStep  View = "step"
)

// Views lists them all.
var Views = []View{ByNode, ByOp, ByGroup, ByStep}

// Rows returns a copy of the view's rows, in the graph's order.
func (v View) Rows(r *profiler.Report) []profiler.Row {
	switch v {
	case ByOp:
		return slices.Clone(r.Ops)
	case ByGroup:
		return distinct(r.Groups)
	case ByStep:
		return slices.DeleteFunc(slices.Clone(r.Steps), func(row profiler.Row) bool { return row.Calls == 0 })
	}
	return slices.Clone(r.Nodes)
}

// distinct leaves out each innermost group that is all of the one around it, as an imported operator is of its module.
func distinct(groups []profiler.Row) (kept []profiler.Row) {
	for i, g := range groups {
		innermost := i+1 == len(groups) || groups[i+1].Depth <= g.Depth
		if g.Op != "" || !innermost || i == 0 || groups[i-1].Depth >= g.Depth || len(groups[i-1].Nodes) > len(g.Nodes) {
			kept = append(kept, g)
		}
	}
	return kept
}

// Column is one thing to say of each row.
type Column struct {
	Title string
	Text  func(r *profiler.Report, row profiler.Row) string
	// Number orders the rows, largest first. It is nil for a column of words.
	Number func(r *profiler.Report, row profiler.Row) float64
}

type (
	report = *profiler.Report
	row    = profiler.Row
)

// The columns.
var (
	Name   = &Column{Title: "name", Text: func(_ report, r row) string { return r.Name }}
	Op     = &Column{Title: "op", Text: func(_ report, r row) string { return r.Op }}
	Median = &Column{"median", median, timeInARun}
	Spread = &Column{"spread", spread, func(_ report, r row) float64 { return float64(r.Spread) }}
	Share  = &Column{"of run", func(p report, r row) string { return percent(ShareOfRun(p, r)) }, timeInARun}
	Calls  = &Column{"calls", calls, func(_ report, r row) float64 { return float64(r.Calls) }}
	Rate   = &Column{"GFLOP/s", func(_ report, r row) string { return humanize.Rate(r.Operations, r.Median) }, rate}
	Bytes  = &Column{"bytes", bytes, func(_ report, r row) float64 { return float64(r.Bytes) }}
	Limit  = &Column{"of limit", limit, func(p report, r row) float64 {
		arithmetic, memory := p.Limits.Used(r)
		return max(arithmetic, memory)
	}}
	Fate = &Column{Title: "plan", Text: fate}

	Columns = []*Column{Name, Op, Median, Spread, Share, Calls, Rate, Bytes, Limit, Fate}
)

// timeInARun is zero for what is done only once.
func timeInARun(_ report, r row) float64 {
	if r.Fate == profiler.Folded {
		return 0
	}
	return float64(r.Median)
}

// ShareOfRun returns the part of a run's time that went to the row.
func ShareOfRun(p *profiler.Report, r profiler.Row) float64 {
	return min(timeInARun(p, r)/float64(max(p.Total, 1)), 1)
}

func median(_ report, r row) string {
	switch {
	case r.Calls == 0:
		return ""
	case r.Estimated:
		return "~" + humanize.Duration(r.Median)
	}
	return humanize.Duration(r.Median)
}

func spread(p report, r row) string {
	if r.Calls == 0 || r.Fate == profiler.Folded || p.Runs < 2 {
		return ""
	}
	return humanize.Duration(r.Spread)
}

func calls(_ report, r row) string {
	if r.Calls == 0 {
		return ""
	}
	return humanize.Whole(r.Calls)
}

func rate(_ report, r row) float64 { return r.Operations / float64(max(r.Median, 1)) }

func bytes(_ report, r row) string {
	if r.Bytes == 0 {
		return ""
	}
	return humanize.Bytes(r.Bytes)
}

func percent(share float64) string {
	switch {
	case share == 0:
		return ""
	case share < 0.001:
		return "<0.1%"
	case share < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// limit names the limit that the row is nearer to. Only a cache moves data much faster than the memory can.
func limit(p report, r row) string {
	switch arithmetic, memory := p.Limits.Used(r); {
	case arithmetic > memory:
		return percent(arithmetic) + " arith"
	case memory > 1.25:
		return "in cache"
	case memory > 0:
		return percent(memory) + " mem"
	}
	return ""
}

func fate(_ report, r row) string {
	switch {
	case r.Fate == profiler.Ran:
		return ""
	case r.Nodes == nil:
		return "once"
	case r.Fate == profiler.Merged:
		return "merged with " + r.Into
	case r.Into != "":
		return "fused: " + r.Into
	case len(r.Nodes) > 1:
		return humanize.Count(len(r.Nodes), "node") + " fused"
	}
	return r.Fate.String()
}

// Sort returns the rows ordered by a column. A group stays under the one that holds it.
func Sort(p *profiler.Report, rows []profiler.Row, by *Column, reversed bool) []profiler.Row {
	compare := func(a, b int) int {
		if reversed {
			a, b = b, a
		}
		if by.Number == nil {
			return strings.Compare(by.Text(p, rows[a]), by.Text(p, rows[b]))
		}
		return cmp.Compare(by.Number(p, rows[b]), by.Number(p, rows[a]))
	}
	const top = -1
	children, open := map[int][]int{}, []int{top}
	for i, r := range rows {
		open = open[:min(r.Depth+1, len(open))]
		parent := open[len(open)-1]
		children[parent], open = append(children[parent], i), append(open, i)
	}
	sorted := make([]profiler.Row, 0, len(rows))
	for work := []int{top}; len(work) > 0; {
		next := work[len(work)-1]
		if next != top {
			sorted = append(sorted, rows[next])
		}
		slices.SortStableFunc(children[next], compare)
		slices.Reverse(children[next])
		work = append(work[:len(work)-1], children[next]...)
	}
	return sorted
}

// Summary words the whole of a run.
func Summary(p *profiler.Report) string {
	if p.Runs == 1 {
		return humanize.Duration(p.Total) + " for one run"
	}
	return fmt.Sprintf("%s a run, the median of %d (spread %s)", humanize.Duration(p.Total), p.Runs, humanize.Duration(p.Spread))
}

// Peak words the most memory that was live, and where.
func Peak(p *profiler.Report) string {
	if p.Peak.Op == "" {
		return "peak " + humanize.Bytes(p.Peak.Live)
	}
	return fmt.Sprintf("peak %s at %s", humanize.Bytes(p.Peak.Live), p.Peak.Name)
}

// Limits words the device and what it was measured to do.
func Limits(p *profiler.Report) string {
	if p.Limits.Operations == 0 {
		return p.Device
	}
	return fmt.Sprintf("%s: at best %.0f GFLOP/s and %.1f GB/s", p.Device, p.Limits.Operations/1e9, p.Limits.Bytes/1e9)
}
