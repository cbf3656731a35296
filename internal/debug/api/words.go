package api

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// titles names nodes in a row. One whose body is that of the node before goes by its id alone.
func titles(nodes []model.NodeID, between string, known map[model.NodeID]string) string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		if names[i] = cmp.Or(known[node], node.String()); i > 0 && node.Body == nodes[i-1].Body {
			names[i] = node.Name
		}
	}
	return strings.Join(names, between)
}

// PathText words the path, and of a long one only the ends.
func (c *Cause) PathText() string {
	const end, arrow = 5, " → "
	if skipped := len(c.Path) - 2*end; skipped > 2 {
		gap := "(" + humanize.Count(skipped, "node") + ")"
		return titles(c.Path[:end], arrow, c.Titles) + arrow + gap + arrow + titles(c.Path[end+skipped:], arrow, c.Titles)
	}
	return titles(c.Path, arrow, c.Titles)
}

// PassText words pass numbers as ", pass 2 › 0", and none as nothing.
func PassText(passes []int64) string {
	if len(passes) == 0 {
		return ""
	}
	return ", pass " + strings.ReplaceAll(strings.Trim(fmt.Sprint(passes), "[]"), " ", " › ")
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
	text := fmt.Sprintf("%s %s = %s(%s)%s", s.Side(), s.Name(), s.Op, strings.Join(s.Inputs, ", "), PassText(s.Passes))
	if len(s.Fused) > 0 {
		text += ", fused with " + titles(s.Fused, ", ", nil)
	}
	return text
}

// Name is what the user's model calls the place of the stop.
func (s Stop) Name() string { return cmp.Or(s.Title, s.At.String()) }

// Side is "before", "after" or "inside".
func (s Stop) Side() string {
	if s.Inside {
		return "inside"
	}
	if s.After {
		return "after"
	}
	return "before"
}

// String words a frame as "loop, pass 3" or "choice, branch 1".
func (f Frame) String() string {
	owner := cmp.Or(f.Title, f.Owner.String())
	if f.Pass < 0 {
		return fmt.Sprintf("%s, branch %d", owner, f.Branch)
	}
	return fmt.Sprintf("%s, pass %d", owner, f.Pass)
}

// Where names the fault's node and pass, and for a part of a gradient the forward node and its pass.
func (f Fault) Where() string {
	text := cmp.Or(f.Title, f.Node.String()) + PassText(f.Passes)
	if !f.Forward.IsZero() {
		text += ", " + f.InGradient()
	}
	return text
}

// InGradient words the fault of a part of a gradient as "in the gradient of root, pass 4".
func (f Fault) InGradient() string {
	return "in the gradient of " + cmp.Or(f.ForwardTitle, f.Forward.String()) + PassText(f.ForwardPasses)
}

// String words the fault as "log of -0.74 at [3, 7] gives NaN", or "exp of 12 gives 162,755, and float16 ends at 65,504".
func (f Fault) String() string { return strings.Join(f.Clauses(), " ") }

// Clauses is String in parts: what happened, and then what the type has to do with it, if anything.
func (f Fault) Clauses() []string {
	place := AtIndex(f.Index)
	switch {
	case f.Supplied && f.Exact != 0:
		return []string{fmt.Sprintf("its %s%s became 0,", Amount(f.Exact), place), "since " + f.limit()}
	case f.Supplied && f.Result == 0:
		return []string{"it is 0, as is any epsilon too small for its type:", f.limit()}
	case f.Supplied:
		return []string{fmt.Sprintf("it was given %v%s", f.Result, place)}
	}
	if len(f.Fused) > 0 {
		place += ", fused with " + titles(f.Fused, ", ", nil) + ","
	}
	outcome := func(result string) string {
		if f.Inside {
			return f.Op + f.operandsText() + place + " reaches " + result + " on the way"
		}
		return f.Op + f.operandsText() + place + " gives " + result
	}
	switch {
	case f.Steps != 0:
		return []string{outcome(Amount(f.Steps) + " of a step,"), "which rounds to the zero point"}
	case f.Exact == 0:
		return []string{outcome(fmt.Sprint(f.Result))}
	case len(f.Operands) == 1 && f.Operands[0].Among == 1 && f.Operands[0].Value == f.Exact: // as in a cast
		return []string{outcome(Amount(f.Result)) + ",", "since " + f.limit()}
	case f.Wrapped:
		return []string{outcome(Amount(f.Exact)) + ",", "which wraps to " + Amount(f.Result) + ", since " + f.limit()}
	}
	return []string{outcome(Amount(f.Exact)) + ",", "and " + f.limit()}
}

// operandsText is " of 3 and 9". With more than two it names them, or the reader could not tell which is which.
func (f Fault) operandsText() string {
	named := len(f.Operands) > 2 && !slices.ContainsFunc(f.Operands, func(o Operand) bool { return o.From.IsZero() })
	var texts []string
	for _, o := range f.Operands {
		text := o.Text
		switch {
		case o.Among == 1:
		case math.IsNaN(o.Value) || math.IsInf(o.Value, 0):
			text += " among others"
		case o.Value < 0:
			text = "values down to " + text
		default:
			text = "values up to " + text
		}
		if named {
			text = o.From.Name + " (" + strings.TrimPrefix(text, "values ") + ")"
		}
		texts = append(texts, text)
	}
	switch last := len(texts) - 1; last {
	case -1:
		return ""
	case 0:
		return " of " + texts[0]
	default:
		return " of " + strings.Join(texts[:last], ", ") + " and " + texts[last]
	}
}

// limit words the end of the type's range that the fault has gone beyond.
func (f Fault) limit() string {
	if f.Underflowed() {
		least, _ := f.DType.Smallest()
		return fmt.Sprintf("%v has nothing between 0 and %s", f.DType, Amount(least))
	}
	end, highest := f.DType.Range()
	if f.Exact > 0 {
		end = highest
	}
	return fmt.Sprintf("%v ends at %s", f.DType, Amount(end))
}

// String words a summary as "3 NaN  min -1  max 2  mean 0.5". The flaws lead, so that a narrow column shows them.
func (s Summary) String() string {
	if s.Texts > 0 {
		return humanize.Count(s.Texts, "different text")
	}
	if math.IsNaN(s.Min) {
		return s.Flaws()
	}
	least, most, mean := humanize.Number(s.Min), humanize.Number(s.Max), humanize.Number(s.Mean)
	return strings.TrimSpace(fmt.Sprintf("%s  min %s  max %s  mean %s", s.Flaws(), least, most, mean))
}

// Flaws counts what is not finite, as "3 NaN  1 Inf".
func (s Summary) Flaws() string {
	var counts []string
	if s.NaNs > 0 {
		counts = append(counts, humanize.Whole(s.NaNs)+" NaN")
	}
	if s.Infs > 0 {
		counts = append(counts, humanize.Whole(s.Infs)+" Inf")
	}
	return strings.Join(counts, "  ")
}

// String says what the hit is, and what was seen.
func (h Hit) String() string {
	if h.NonFinite == Overflow {
		return "It overflowed"
	}
	if h.Breakpoint == nil {
		return "It made " + h.NonFinite
	}
	text := "Breakpoint"
	if h.Breakpoint.Condition != "" {
		text += " if " + h.Breakpoint.Condition
	}
	if h.Count > 0 {
		text += ", hit " + humanize.Whole(h.Count)
	}
	if h.Seen != "" {
		text += ": " + h.Seen
	}
	return text
}

// String words it, to follow other text.
func (f OptimizedFault) String() string {
	return fmt.Sprintf("the optimised plan, which an ordinary run uses, makes %s at %q%s",
		f.Hit.NonFinite, f.At, PassText(f.Passes))
}

// ElementText writes an element exactly. A string is quoted, which shows where it ends and keeps it from acting on a terminal.
func ElementText(t *tensor.Tensor, i int) string {
	if t.DType() == tensor.String {
		return strconv.Quote(t.Text(i))
	}
	return t.Text(i)
}
