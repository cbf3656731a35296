package api

import (
	"fmt"
	"math"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// Losses counts the elements of a node's result that its type could not hold. It takes the result from before it was rounded,
// since an infinity or a zero in the value itself may be true, or have come from an input.
type Losses struct {
	// Overflowed became an infinity or a NaN, Underflowed became zero, and Saturated were held to an end of the range.
	// Wrapped are integers that went round.
	Overflowed, Underflowed, Saturated, Wrapped int
	// Furthest is the number that lay furthest beyond the range, or 0.
	Furthest float64
	// Below and Above say which ends of the range were passed.
	Below, Above bool
}

// Limits is how a value sits in the range of its type.
type Limits struct {
	DType tensor.DType
	*Statistics
	// Losses is nil if only the value itself is known.
	Losses *Losses
}

// Apply reports whether the type has a range to speak of.
func (l Limits) Apply() bool {
	return l.Statistics != nil && (l.DType.IsFloat() || l.DType.IsInteger())
}

// Notable reports whether the limits deserve a mention unasked: the type is a narrow one, or the value is within a thousandth of its end.
func (l Limits) Notable() bool {
	return l.Apply() && (l.DType.Wide() != l.DType || l.Nearness() >= 1e-3)
}

// Nearness is how far the finite elements reach towards an end of the range, from 0 to 1.
func (l Limits) Nearness() float64 {
	reach, end := l.nearest()
	return reach / end
}

// nearest returns the extreme that comes nearest to its end of the range, and that end.
func (l Limits) nearest() (reach, end float64) {
	lowest, highest := l.DType.Range()
	if l.Min < 0 && l.Min/lowest > l.Max/highest {
		return l.Min, lowest
	}
	return max(l.Max, 0), highest
}

// Reach words the Nearness, as "Reaches 312.5, and float16 ends at 65,504".
func (l Limits) Reach() string {
	reach, end := l.nearest()
	if l.Losses != nil && l.Losses.Furthest != 0 {
		lowest, highest := l.DType.Range()
		if end = highest; l.Losses.Furthest < lowest {
			end = lowest
		}
		return fmt.Sprintf("Needs %s, and %v ends at %s", Amount(l.Losses.Furthest), l.DType, Amount(end))
	}
	if l.Finite == 0 {
		return fmt.Sprintf("%v ends at %s", l.DType, Amount(end))
	}
	return fmt.Sprintf("Reaches %s, and %v ends at %s", Amount(reach), l.DType, Amount(end))
}

// Harmed reports whether some element is known to be beyond the range.
func (l Limits) Harmed() bool { return l.Infs > 0 || l.Losses != nil && l.Losses.Furthest != 0 }

// Shares words what the type has lost, as "38% overflowed, 2% underflowed to zero". For
// what the Losses do not account for, it says what the value itself shows.
func (l Limits) Shares() string {
	var parts []string
	share := func(count int, what string) {
		if count > 0 {
			parts = append(parts, percent(count, l.Finite+l.NaNs+l.Infs)+" "+what)
		}
	}
	var lost Losses
	if l.Losses != nil {
		lost = *l.Losses
	}
	share(lost.Overflowed, "overflowed")
	share(lost.Saturated, "saturated")
	share(lost.Wrapped, "wrapped")
	share(lost.Underflowed, "underflowed to zero")
	if l.Losses != nil && len(parts) == 0 {
		parts = append(parts, "nothing lost here")
	}
	share(l.Infs-lost.Overflowed, "infinite")
	atEnds := l.AtHighest + l.AtLowest
	if l.DType.IsUnsigned() {
		atEnds = l.AtHighest // its other end is an ordinary 0
	}
	if lost.Saturated == 0 {
		share(atEnds, "at the limit")
	}
	if l.DType.IsFloat() {
		share(l.Zeros-lost.Underflowed, "zero")
		share(l.Subnormal, "subnormal")
	}
	return strings.Join(parts, ", ")
}

// percent never rounds a part to none or to all.
func percent(part, whole int) string {
	switch share := 100 * float64(part) / float64(whole); {
	case share < 0.1:
		return "<0.1%"
	case share > 99.9 && part < whole:
		return ">99.9%"
	case share < 9.95 || share > 99 && part < whole:
		return fmt.Sprintf("%.1f%%", share)
	default:
		return fmt.Sprintf("%.0f%%", share)
	}
}

// Amount words a number that is to be held against a type's limit, as "97,656", "312.5" or "5.96e-8".
func Amount(x float64) string {
	if size := math.Abs(x); size < 1e10 && (size >= 1e4 || size >= 1e3 && x == math.Trunc(x)) {
		return humanize.Whole(int(math.Round(x)))
	}
	return humanize.Number(x)
}
