package compare

import (
	"cmp"
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

// Title names the output and its pass.
func (d Difference) Title() string {
	if d.Output > 0 {
		return fmt.Sprintf("%s:%d%s", d.Entry.Title(), d.Output, debugger.PassText(d.Passes))
	}
	return d.Entry.Title() + debugger.PassText(d.Passes)
}

// String words the worst element, to follow the Title.
func (d Difference) String() string {
	switch {
	case d.Shapes != nil:
		return fmt.Sprintf("has the shape %v, and the reference %v", d.Shapes[0], d.Shapes[1])
	case d.Error == 0:
		return "is the same"
	}
	return fmt.Sprintf("has %.7g%s, and the reference %.7g", d.Value, debugger.AtIndex(d.Index), d.Reference)
}

// Culprit returns the first node to differ, or else to overflow, or nil.
func (r *Report) Culprit() *Difference { return cmp.Or(r.First, r.Overflow) }

// Tally says how many values differ from the reference that against names.
func (r *Report) Tally(against string) string {
	differing := 0
	for _, d := range r.Nodes {
		if d.Differs() {
			differing++
		}
	}
	return fmt.Sprintf("%s of %s beyond the tolerance against %s", humanize.Whole(differing), humanize.Count(len(r.Nodes), "value"), against)
}

// Findings words the first difference, the first overflow and where the runs parted, a line each.
func (r *Report) Findings(against string) (lines []string) {
	if d := r.First; d != nil {
		lines = append(lines, fmt.Sprintf("First: %s %v", d.Title(), d))
	}
	if d := r.Overflow; d != nil {
		lines = append(lines, fmt.Sprintf("First overflow: %s has %.7g%s, which %s cannot hold", d.Title(), d.Reference, debugger.AtIndex(d.Index), against))
	}
	if r.Parted != nil {
		lines = append(lines, "The two runs go different ways in "+r.Parted.Title())
	}
	return lines
}
