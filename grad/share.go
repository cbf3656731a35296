package grad

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// share is the gradient that has come back to a value.
//
// Whether any comes back can depend on the run: a branch may not be chosen, and
// a loop may make no pass. Zeros cannot stand for "none", since 0 × Inf further
// back is NaN. So a share says whether it is reached, and is cleared by that
// only where it joins another, leaves a body or is handed out.
type share struct {
	// value may be float32 where the gradient is float16 or bfloat16, until it is used. See sum.
	value ops.Value
	// unrounded is wired where value is the sum of two in such a type, and is that sum in float32.
	unrounded ops.Value
	// reached is a bool scalar. It is not wired for a share that always is.
	reached ops.Value
	// tainted says that value may hold anything while reached is false. Otherwise it holds zeros then.
	tainted bool
}

func (a share) exists() bool { return a.value.Wired() }

func (a share) certain() bool { return a.exists() && !a.reached.Wired() }

// cleared gives the share with zeros when it is not reached. It chooses with
// case, not where, so that a second derivative is spared the 0 × Inf too.
func (a share) cleared() share {
	if !a.tainted {
		return a
	}
	zeros := func() values { return values{a.value.ZerosLike()} }
	return share{value: a.value.Node().Graph().Case(a.reached, values{a.value}, zeros)[0], reached: a.reached}
}

// plus adds two shares, of which either may be missing.
func (a share) plus(b share) share {
	switch {
	case !a.exists():
		return b
	case !b.exists():
		return a
	case a.reached == b.reached:
		both := sum(a, b)
		both.reached, both.tainted = a.reached, a.tainted || b.tainted
		return both
	}
	both := sum(a.cleared(), b.cleared())
	both.reached = either(a.reached, b.reached)
	return both
}

// onlyIf gives a share that was computed from others which are reached when gate holds.
func (a share) onlyIf(gate ops.Value) share {
	switch {
	case !gate.Wired():
		return a
	case a.reached.Wired():
		gate = gate.Mul(a.reached)
	}
	a.reached, a.tainted = gate, true
	return a
}

// either is the "or" of two conditions, in which one that is not wired always holds.
func either(a, b ops.Value) ops.Value {
	if !a.Wired() || !b.Wired() {
		return ops.Value{}
	}
	return a.Add(b)
}

// factorGate takes out the condition that all the shares have, if they have the same.
func factorGate(shares []share) (gate ops.Value, bare []share) {
	gate = shares[slices.IndexFunc(shares, share.exists)].reached
	for _, a := range shares {
		if a.exists() && a.reached != gate {
			return ops.Value{}, shares
		}
		bare = append(bare, share{value: a.value})
	}
	return gate, bare
}

// pooled gives shares as a rule takes them, and the condition under which any is reached.
func pooled(shares []share) (gradients values, reached ops.Value) {
	first := slices.IndexFunc(shares, share.exists)
	reached = shares[first].reached
	for i, a := range shares {
		if gradients = append(gradients, a.cleared().value); i > first && a.exists() {
			reached = either(reached, a.reached)
		}
	}
	return gradients, reached
}

// reachedValue spells out whether a is reached, for a body to give or a loop to carry.
func (d *deriver) reachedValue(a share) ops.Value {
	switch {
	case a.reached.Wired():
		return a.reached
	case a.exists():
		return d.graph.Scalar(tensor.Bool, 1)
	}
	return d.graph.Scalar(tensor.Bool, 0)
}

// shareSlot is the place of one share among a loop's carries or a case's outputs.
type shareSlot struct {
	// like has the share's type.
	like ops.Value
	// doubtful gives the share a second value, which says whether it is reached.
	doubtful bool
	// growing says that the share is added to from pass to pass, and so must not be rounded yet.
	growing bool
}

type shareLayout []shareSlot

// within gives the layout for the inputs of inner, and has inner watch the doubtful ones.
func (layout shareLayout) within(inner *sweep, inputs values) shareLayout {
	here := slices.Clone(layout)
	for k, input := range inputs {
		here[k].like, inner.watched[input] = input, layout[k].doubtful
	}
	return here
}

// pack gives the values that take shares across the edge of a body.
func (d *deriver) pack(layout shareLayout, shares []share) (packed values) {
	for k, slot := range layout {
		dtype := slot.like.Type().DType
		if slot.growing {
			dtype = sumType(slot.like)
		}
		packed = append(packed, orZeros(shares[k].as(dtype).cleared().value, slot.like).As(dtype))
		if slot.doubtful {
			packed = append(packed, d.reachedValue(shares[k]))
		}
	}
	return packed
}

func (layout shareLayout) unpack(packed values) []share {
	shares := make([]share, len(layout))
	for k, slot := range layout {
		if shares[k].value, packed = packed[0], packed[1:]; slot.doubtful {
			shares[k].reached, packed = packed[0], packed[1:]
		}
	}
	return shares
}
