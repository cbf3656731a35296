package cuda

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// SupportsTypes is true for casts, and for elements that are only moved. The compiler puts casts around any other op
// of a narrow type, and those join its chain. What is left, which is arithmetic on uint64 and strings, goes to the host.
func (*device) SupportsTypes(c *ops.Call) bool {
	if c.Def.Name == "cast" {
		return true
	}
	for i, input := range c.Inputs {
		if port, _ := c.Def.Port(i); input.DType == tensor.Uint64 && port.Accepts != ops.AnyElements && !port.TypeOnly {
			return false
		}
	}
	return exec.OnlyMoves(c) && !c.ComputesNarrow()
}

// cType names the type of common.cuh that holds an element. A narrow float, a bool and a string are held as their bits.
func cType(dtype tensor.DType) string {
	kind := "u"
	switch {
	case dtype.IsFloat() && dtype == dtype.Wide():
		kind = "f"
	case dtype.IsInteger() && !dtype.IsUnsigned():
		kind = "i"
	}
	return fmt.Sprint(kind, 8*dtype.Size())
}

// bitsOf returns a type of dtype's size, so that one kernel moves both.
func bitsOf(dtype tensor.DType) tensor.DType {
	return map[int]tensor.DType{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Int32, 8: tensor.Int64}[dtype.Size()]
}

// floatFormat returns the struct of cast.cuh for a float narrower than float32, or nothing for any other type.
func floatFormat(d tensor.DType) string {
	if !d.IsFloat() || d == d.Wide() {
		return ""
	}
	_, normal := d.Smallest()
	_, highest := d.Range()
	return fmt.Sprintf("Format<%d, %d, %#x, %#x, %#x, %#x>", -math.Ilogb(d.Epsilon()), math.Ilogb(normal),
		d.FromFloat(-1)^d.FromFloat(1), d.FromFloat(highest), d.FromFloat(math.NaN()), d.FromFloat(math.Inf(1)))
}

// valueCode returns C for the number that the element x stands for.
func valueCode(x string, dtype tensor.DType) string {
	if format := floatFormat(dtype); format != "" {
		return format + "::value(" + x + ")"
	}
	return x
}

// castCode returns C for the element x in another type.
func castCode(x string, from, to tensor.DType) string {
	switch x = valueCode(x, from); {
	case to == tensor.Bool:
		return x + " != 0"
	case to.IsInteger():
		return fmt.Sprintf("integer<%s, %d>(%s)", cType(to), to.Bits(), x)
	case floatFormat(to) != "":
		return floatFormat(to) + "::code(" + x + ")"
	}
	return cType(to) + "(" + x + ")"
}
