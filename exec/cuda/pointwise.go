package cuda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
)

// expressions has each pointwise op in C, in terms of its inputs $0, $1 and $2 and its result's type $T.
// The functions are CUDA's, or in common.cuh and functions.cuh. castCode writes each cast.
var expressions = map[string]string{
	"add": "plus($0, $1)", "sub": "minus($0, $1)", "mul": "times($0, $1)", "div": "quotient($0, $1)",
	"mod": "flooredRemainder($0, $1)", "fmod": "truncatedRemainder($0, $1)", "pow": "power($0, $1)", "atan2": "atan2($0, $1)",
	"max": "greater($0, $1)", "min": "lesser($0, $1)", "relu": "greater($0, $T(0))",
	"neg": "negative($0)", "abs": "magnitude($0)", "sgn": "($0 > 0) - ($0 < 0)",
	"lt": "$0 < $1", "lte": "$0 <= $1", "gt": "$0 > $1", "gte": "$0 >= $1", "eq": "$0 == $1", "neq": "$0 != $1",
	"where": "$0 != 0 ? $1 : $2", "cast": "$0",
	"floor": "floor($0)", "ceil": "ceil($0)", "round": "rint($0)",
	"broadcast": "$0", "broadcastLike": "$0", "conceal": "$0",
}

// Integers pass through roundings unchanged, and must be checked before divisions.
var (
	roundings = []string{"floor", "ceil", "round"}
	divisions = []string{"div", "mod", "fmod"}
)

func init() {
	for op := range strings.FieldsSeq(
		"exp expm1 log log1p sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf sigmoid gelu softplus") {
		expressions[op] = op + "($0)"
	}
	for op := range expressions {
		register(op, func(p *program, c *ops.Call) {
			if dividesIntegers(c) {
				p.verifyDivisor(c)
			}
			p.pointwise(single(c))
		})
	}
}

func dividesIntegers(c *ops.Call) bool {
	return slices.Contains(divisions, c.Def.Name) && !c.Outputs[0].DType.IsFloat()
}

// arity counts the inputs whose elements a pointwise op reads. They come first.
func arity(op string) (count int) {
	for strings.Contains(expressions[op], fmt.Sprint("$", count)) {
		count++
	}
	return count
}
