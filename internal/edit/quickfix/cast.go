package quickfix

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// holds reports whether a cast to outer keeps every value of inner.
func holds(outer, inner tensor.DType) bool {
	if outer == tensor.String || inner == tensor.String || inner.IsFloat() && !outer.IsFloat() {
		return outer == inner
	}
	low, high := outer.Range()
	lowest, highest := inner.Range()
	least, _ := outer.Smallest()
	smallest, _ := inner.Smallest()
	switch {
	case low > lowest || high < highest:
		return false
	case inner.IsFloat():
		return outer.Epsilon() <= inner.Epsilon() && least <= smallest
	}
	return !outer.IsFloat() || max(highest, -lowest) <= 2/outer.Epsilon()
}

// promoted returns the type that two should meet in: the narrowest with arithmetic that holds both.
// As in PyTorch, integers take the type of a float that they meet.
func promoted(a, b tensor.DType) tensor.DType {
	if a.IsFloat() != b.IsFloat() {
		if b.IsFloat() {
			a = b
		}
		b = a
	}
	if a == b && a.HasArithmetic() {
		return a
	}
	for _, dtype := range []tensor.DType{a, b, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Float32} {
		if dtype.HasArithmetic() && holds(dtype, a) && holds(dtype, b) {
			return dtype
		}
	}
	return tensor.Float64
}

// dtypes lists the types that the wire might be given, likeliest first.
func (w wire) dtypes() (dtypes []tensor.DType) {
	for _, other := range w.others {
		dtypes = append(dtypes, other.DType)
	}
	if own := w.value.DType; !own.HasArithmetic() {
		dtypes = append(dtypes, own.Wide())
	}
	return append(dtypes, tensor.Float32, tensor.Int64)
}

// promotions are the casts to the type that the wire and another should meet in.
func (w wire) promotions() []adaptation {
	return w.castsTo(slices.DeleteFunc(w.dtypes(), func(dtype tensor.DType) bool {
		return !slices.ContainsFunc(w.others, func(other ops.Operand) bool { return other.DType == dtype }) ||
			promoted(w.value.DType, dtype) != dtype
	}))
}

func (w wire) casts() []adaptation {
	return w.castsTo(slices.DeleteFunc(w.dtypes(), func(dtype tensor.DType) bool {
		// Where floats meet integers, it is the integers that lose nothing by a cast.
		return w.value.DType.IsFloat() && !dtype.IsFloat() && len(w.others) == 1 && w.others[0].DType == dtype
	}))
}

func (w wire) castsTo(dtypes []tensor.DType) (ways []adaptation) {
	for _, dtype := range dtypes {
		label := fmt.Sprintf("Cast %s to %v", w.from.Node.ID, dtype)
		for _, way := range w.inserting("cast "+w.from.Node.ID, label, "cast", ops.Attrs{"dtype": ops.DType(dtype)}) {
			way.Caveat = rangeCaveat(w.value.DType, dtype)
			ways = append(ways, way)
		}
	}
	return ways
}

// rangeCaveat warns of a cast to a narrow type that not every value fits.
func rangeCaveat(from, to tensor.DType) string {
	lowest, highest := from.Range()
	low, high := to.Range()
	if to.Bits() >= 32 && !to.IsUnsigned() || to == tensor.Bool || to == tensor.Bfloat16 || low <= lowest && high >= highest {
		return ""
	}
	return fmt.Sprintf("Only numbers from %.6g to %.6g fit %v.", low, high, to)
}

// jointCast returns any fix for two inputs that should meet in a type which neither has, such as float16 and bfloat16.
func jointCast(wires []wire) (fix Fix, found bool) {
	if len(wires) != 2 || wires[0].Node == "" || wires[1].Node == "" {
		return fix, false
	}
	first, second := wires[0], wires[1]
	if first.Port > second.Port {
		first, second = second, first
	}
	dtype := promoted(first.value.DType, second.value.DType)
	if dtype == first.value.DType || dtype == second.value.DType {
		return fix, false
	}
	fix = Fix{Label: fmt.Sprintf("Cast %s and %s to %v", first.from.Node.ID, second.from.Node.ID, dtype), kind: "cast both"}
	for _, w := range []wire{first, second} {
		if fix.Document != nil {
			w.checked = w.checked.After(fix.Document)
		}
		ways := w.castsTo([]tensor.DType{dtype})
		if len(ways) == 0 {
			return fix, false
		}
		if fix.Document = ways[0].apply(); fix.Document == nil {
			return fix, false
		}
	}
	return fix, true
}
