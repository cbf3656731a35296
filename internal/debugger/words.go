package debugger

import (
	"fmt"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// Titles names nodes in a row.
func Titles(entries []*model.Entry, between string) string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Title()
	}
	return strings.Join(names, between)
}

// AtIndex words the place of an element as " at [3, 7]", and that of a scalar as nothing.
func AtIndex(index []int) string {
	if len(index) == 0 {
		return ""
	}
	return " at " + IndexText(index)
}

// Where words a stop that is not the end, as "before next = add(h, x), pass 2".
func (s Stop) Where() string {
	var inputs []string
	for _, ref := range s.At.Node.Inputs {
		inputs = append(inputs, ref.Node)
	}
	text := fmt.Sprintf("%s %s = %s(%s)%s", s.Side(), s.At.Title(), s.At.Node.Op, strings.Join(inputs, ", "), PassText(s.Passes))
	if len(s.Fused) > 0 {
		text += ", fused with " + Titles(s.Fused, ", ")
	}
	return text
}

// Side is "before" or "after".
func (s Stop) Side() string {
	if s.After {
		return "after"
	}
	return "before"
}

// OnlyOptimized words a stop that FaultWhenOptimized returned.
func (s Stop) OnlyOptimized() string {
	return fmt.Sprintf("the optimised plan, which an ordinary run uses, makes %s at %q%s", s.Hit.NonFinite, s.At.Title(), PassText(s.Passes))
}

// String words a frame as "loop, pass 3" or "choice, branch 1".
func (f Frame) String() string {
	if f.Pass < 0 {
		return fmt.Sprintf("%s, branch %d", f.Owner.Title(), f.Branch)
	}
	return fmt.Sprintf("%s, pass %d", f.Owner.Title(), f.Pass)
}

// Where names the fault's node and pass, and the forward node of a part of a gradient.
func (f Fault) Where() string {
	text := f.Entry.Title() + PassText(f.Passes)
	if f.Forward != nil {
		text += ", in the gradient of " + f.Forward.Title()
	}
	return text
}

// String words a summary as "min -1  max 2  mean 0.5  3 NaN".
func (s Summary) String() string {
	return fmt.Sprintf("min %.6g  max %.6g  mean %.6g%s", s.Min, s.Max, s.Mean, s.Flaws())
}

// Flaws counts what is not finite, as "  3 NaN  1 Inf", to follow other text.
func (s Summary) Flaws() (text string) {
	if s.NaNs > 0 {
		text = fmt.Sprintf("  %d NaN", s.NaNs)
	}
	if s.Infs > 0 {
		text += fmt.Sprintf("  %d Inf", s.Infs)
	}
	return text
}

// String says what the hit is, and what was seen.
func (h Hit) String() string {
	if h.Breakpoint == nil {
		return "It made " + h.NonFinite
	}
	text := "Breakpoint"
	if h.Breakpoint.Condition != "" {
		text += " if " + h.Breakpoint.Condition
	}
	if h.Count > 0 {
		text += fmt.Sprintf(", hit %d", h.Count)
	}
	if h.Seen != "" {
		text += ": " + h.Seen
	}
	return text
}
