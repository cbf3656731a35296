package profiletable

import (
	"strings"
	"testing"
	"time"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

func TestGroupsSortUnderTheirParents(t *testing.T) {
	group := func(name string, median time.Duration, nodes int) profiler.Row {
		return profiler.Row{Name: name, Depth: strings.Count(name, "/"), Median: median, Nodes: make([]*ops.Node, nodes)}
	}
	report := &profiler.Report{Groups: []profiler.Row{
		group("a", 5, 3), group("a/x", 1, 1), group("a/y", 4, 2), group("a/y/all", 4, 2), group("b", 7, 2), group("b/z", 2, 1),
	}}
	for _, c := range []struct {
		by       *Column
		reversed bool
		want     string
	}{
		{Median, false, "b b/z a a/y a/x"}, {Median, true, "a a/x a/y b b/z"},
		{Name, false, "a a/x a/y b b/z"}, {Name, true, "b b/z a a/y a/x"},
	} {
		var names []string
		for _, row := range Sort(report, ByGroup.Rows(report), c.by, c.reversed) {
			names = append(names, row.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("by %s, reversed %v: %s", c.by.Title, c.reversed, got)
		}
	}
}
