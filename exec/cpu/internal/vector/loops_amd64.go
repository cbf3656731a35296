//go:build !purego

package vector

import (
	"math"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
)

func fastLoops() Loops {
	if !isa.SIMD {
		return Loops{}
	}
	return Loops{
		Unary: map[string]Unary{
			"neg": unary(negAVX2), "abs": unary(absAVX2), "sgn": unary(sgnAVX2), "relu": unary(reluAVX2),
			"round": unary(roundAVX2), "floor": unary(floorAVX2), "ceil": unary(ceilAVX2),
			"sqrt": unary(sqrtAVX2), "cube": unary(cubeAVX2), "exp": unary(expAVX2), "log": unary(logAVX2),
			"tanh": unary(tanhAVX2), "sigmoid": unary(sigmoidAVX2), "erf": unary(erfAVX2), "gelu": unary(geluAVX2),
			"expm1": unary(expm1AVX2), "log1p": unary(log1pAVX2), "softplus": unary(softplusAVX2),
			"sin": sinOrCos(sinAVX2, math.Sin), "cos": sinOrCos(cosAVX2, math.Cos),
		},
		Binary: map[string]Binary{
			"add": binary(addAVX2), "sub": binary(subAVX2), "mul": binary(mulAVX2), "div": binary(divAVX2),
			"max": binary(maxAVX2), "min": binary(minAVX2),
			"lt": binary(ltAVX2), "lte": binary(lteAVX2), "eq": binary(eqAVX2),
			"gte": binary(gteAVX2), "gt": binary(gtAVX2), "neq": binary(neqAVX2),
		},
		Compare: map[string]Compare{
			"lt":  compare(ltFlagsAVX2, func(a, b float32) bool { return a < b }),
			"lte": compare(lteFlagsAVX2, func(a, b float32) bool { return a <= b }),
			"eq":  compare(eqFlagsAVX2, func(a, b float32) bool { return a == b }),
			"gte": compare(gteFlagsAVX2, func(a, b float32) bool { return a >= b }),
			"gt":  compare(gtFlagsAVX2, func(a, b float32) bool { return a > b }),
			"neq": compare(neqFlagsAVX2, func(a, b float32) bool { return a != b }),
		},
		Where: func(out, condition, a, b []float32, dc, da, db int) {
			if n := len(out); n > 0 {
				whereAVX2(&out[0], start(condition, dc, n), start(a, da, n), start(b, db, n), dc, da, db, n)
			}
		},
		WhereFlags: whereFlags,
	}
}

// start returns where x begins, and panics unless n > 0 elements can be read from it at that step.
func start[T float32 | uint8](x []T, step, n int) *T {
	_ = x[(n-1)*step]
	return &x[0]
}

func unary(kernel func(out, x *float32, n int)) Unary {
	return func(out, x []float32) {
		if n := len(out); n > 0 {
			kernel(&out[0], start(x, 1, n), n)
		}
	}
}

func binary(kernel func(out, a, b *float32, da, db, n int)) Binary {
	return func(out, a, b []float32, da, db int) {
		if n := len(out); n > 0 {
			kernel(&out[0], start(a, da, n), start(b, db, n), da, db, n)
		}
	}
}

// sinOrCos finishes the large angles, which the kernel passes on unchanged.
func sinOrCos(kernel func(out, x *float32, n int), exact func(float64) float64) Unary {
	return func(out, x []float32) {
		n := len(out)
		if n == 0 {
			return
		}
		kernel(&out[0], start(x, 1, n), n)
		if h := head(out); len(h) > 0 && maxAsm(&h[0], len(h)) <= 1 && minAsm(&h[0], len(h)) >= -1 {
			out = out[len(h):]
		}
		for i, v := range out {
			if v > 1 || v < -1 {
				out[i] = float32(exact(float64(v)))
			}
		}
	}
}

func compare(kernel func(out *uint8, a, b *float32, da, db, n int), holds func(a, b float32) bool) Compare {
	return func(out []uint8, a, b []float32, da, db int) {
		n := len(out) &^ (lanes - 1)
		if n > 0 {
			kernel(&out[0], start(a, da, n), start(b, db, n), da, db, n)
		}
		for i := n; i < len(out); i++ {
			if out[i] = 0; holds(a[i*da], b[i*db]) {
				out[i] = 1
			}
		}
	}
}

func whereFlags(out []float32, flags []uint8, a, b []float32, dc, da, db int) {
	n := len(out) &^ (lanes - 1) * dc
	if n > 0 {
		whereFlagsAVX2(&out[0], start(flags, 1, n), start(a, da, n), start(b, db, n), da, db, n)
	}
	for i := n; i < len(out); i++ {
		if flags[i*dc] != 0 {
			out[i] = a[i*da]
		} else {
			out[i] = b[i*db]
		}
	}
}
