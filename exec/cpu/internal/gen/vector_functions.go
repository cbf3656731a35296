package main

import "math"

const (
	// Adding roundingShift rounds a small number to a whole one, and leaves that in the low bits.
	roundingShift = 3 << (mantissaBits - 1)
	exponentBias  = 127
	// maxAngle is the largest angle that three parts of π reduce well.
	maxAngle = 1 << 16
)

// approximations emits the transcendental functions. Package vector states their errors.
func approximations() {
	for _, f := range []struct {
		name  string
		width int
		of    func(x vec) vec
	}{
		{"exp", 3, exp}, {"log", 2, logarithm}, {"tanh", 2, tanh}, {"sigmoid", 2, sigmoid}, {"erf", 2, erf}, {"gelu", 2, gelu},
		{"expm1", 2, expm1}, {"log1p", 1, log1p}, {"softplus", 2, softplus},
		{"sin", 2, func(x vec) vec { return sinOrCos(x, false) }},
		{"cos", 2, func(x vec) vec { return sinOrCos(x, true) }},
	} {
		pointwise(f.name, 1, f.width, func(in ...vec) vec { return f.of(in[0]) })
	}
}

// subMultiple gives x - n*unit, with unit taken as the sum of some float32 parts. It overwrites x.
func subMultiple(x, n vec, unit float64, parts int) vec {
	for range parts {
		part := float64(float32(unit))
		x, unit = x.addProduct(n, number(-part)), unit-part
	}
	return x
}

// splitExponent gives r = x - n ln 2 for the nearest whole n, and n + bias in the low bits of shifted. It overwrites x.
func splitExponent(x vec, bias float64) (r, shifted vec) {
	shift := number(roundingShift + bias)
	shifted = number(math.Log2E).mulAdd(x, shift)
	return subMultiple(x, shifted.sub(shift), math.Ln2, 2), shifted
}

// smallExpm1 gives exp(r) - 1 for what splitExponent leaves.
func smallExpm1(r vec) vec {
	tail := r.polynomial(4, -0.347, 0.348, func(r float64) float64 { return (math.Expm1(r) - r) / (r * r) })
	return tail.mulAdd(r.mul(r), r)
}

// powerHalves gives two factors of 2ⁿ, from n with twice the bias. Both are normal even where 2ⁿ is not.
func powerHalves(shifted vec) (first, second vec) {
	half := shifted.shifted(asm.VPSRLD, 1)
	second = shifted.subInteger(half).shifted(asm.VPSLLD, mantissaBits)
	return half.shifted(asm.VPSLLD, mantissaBits), second
}

// boundedExp is exp for x from -170 to 170. It overwrites x.
func boundedExp(x vec) vec {
	r, shifted := splitExponent(x, 2*exponentBias)
	small := smallExpm1(r)
	first, second := powerHalves(shifted)
	return small.mulAdd(first, first).mul(second)
}

// Beyond these, exp rounds to zero and to infinity.
const lowestExponent, highestExponent = -104, 89

func exp(x vec) vec {
	return boundedExp(x.atLeast(number(lowestExponent)).atMost(number(highestExponent)))
}

func sigmoid(x vec) vec {
	small := boundedExp(x.or(bits(signBit)).atLeast(number(lowestExponent)))
	return x.blend(small, number(1)).div(small.add(number(1)))
}

// tanh is e/(e+2) for e = exp(2|x|) - 1, which keeps the digits of a small x.
func tanh(x vec) vec {
	size := x.abs().atMost(number(10))
	r, shifted := splitExponent(size.add(size), exponentBias)
	power := shifted.shifted(asm.VPSLLD, mantissaBits)
	e := smallExpm1(r).mulAdd(power, power.sub(number(1)))
	return e.div(e.add(number(2))).or(x.sign())
}

func logarithm(x vec) vec {
	subnormal := x.is(less, number(0x1p-126))
	normal := subnormal.blend(x.mul(number(1<<mantissaBits)), x)
	// The mantissa is brought between √½ and √2.
	exponent := normal.subInteger(number(math.Sqrt2/2)).shifted(asm.VPSRAD, mantissaBits)
	f := normal.subInteger(exponent.shifted(asm.VPSLLD, mantissaBits)).sub(number(1))
	n := subnormal.and(number(mantissaBits)).sub(exponent.unary(asm.VCVTDQ2PS))
	tail := f.polynomial(9, math.Sqrt2/2-1, math.Sqrt2-1, func(f float64) float64 { return (math.Log1p(f) - f) / (f * f) })
	y := subMultiple(tail.mulAdd(f.mul(f), f), n, math.Ln2, 2)
	y = x.is(less, bits(infinityBits)).blend(y, x)
	return x.is(equal, number(0)).blend(number(math.Inf(-1)), y).or(x.is(less, number(0)))
}

func expm1(x vec) vec {
	const saturation = -18 // from here it rounds to -1
	// Half the power of two is still finite where the result is.
	r, shifted := splitExponent(x.atLeast(number(saturation)).atMost(number(highestExponent)), exponentBias-1)
	half := shifted.shifted(asm.VPSLLD, mantissaBits)
	small := smallExpm1(r)
	y := half.sub(number(0.5)).addProduct(small, half)
	// Halving would cost a subnormal number a digit.
	return half.is(equal, number(0.5)).blend(small, y.add(y)).or(x.sign())
}

// log1p makes up for what is lost in adding 1. That correction is NaN at -1 and at infinity, and is left out there.
func log1p(x vec) vec {
	sum := x.add(number(1))
	lost := x.sub(sum.sub(number(1))).div(sum)
	return logarithm(sum).add(lost.and(lost.is(equal, lost))).or(x.sign())
}

func softplus(x vec) vec {
	small := boundedExp(x.or(bits(signBit)).atLeast(number(lowestExponent)))
	tail := small.polynomial(9, 0, 1, func(u float64) float64 { return (math.Log1p(u) - u) / (u * u) })
	return tail.mulAdd(small.mul(small), small).add(x.atLeast(number(0)))
}

// erf is a polynomial up to 1, and from there one less the exponential of another.
func erf(x vec) vec {
	const saturation = 4 // from here it rounds to 1
	size := x.abs().atMost(number(saturation))
	beyond := size.sub(number(1))
	logErfc := beyond.polynomial(8, 0, saturation-1, func(d float64) float64 { return math.Log(math.Erfc(1 + d)) })
	r, shifted := splitExponent(logErfc, exponentBias)
	power := shifted.shifted(asm.VPSLLD, mantissaBits)
	far := number(1).sub(smallExpm1(r).mulAdd(power, power))
	near := size.mul(size).polynomial(6, 0, 1, func(s float64) float64 { return math.Erf(math.Sqrt(s))/math.Sqrt(s) - 1 })
	return size.is(greater, number(1)).blend(far, near.mulAdd(size, size)).or(x.sign())
}

// gelu is max(x, 0) - a Φ(-a) for a = |x|. Φ(-a) is exp(-a²/2) times a slowly varying factor, so the negative tail keeps its digits.
func gelu(x vec) vec {
	const saturation, knee = 15, 4
	a := x.abs().atMost(number(saturation))
	u := a.div(a.add(number(knee)))
	factor := u.polynomial(10, 0, float64(saturation)/(saturation+knee), func(u float64) float64 {
		a := knee * u / (1 - u)
		return math.Erfc(a/math.Sqrt2) / 2 * math.Exp(a*a/2) * (a + knee) / knee
	}).mul(u).mul(number(knee))
	half := a.mul(number(-0.5))
	square := half.mul(a)
	// What rounding took from the square would be a large share of r.
	lost := square.xor(bits(signBit)).addProduct(half, a)
	r, shifted := splitExponent(square, 2*exponentBias)
	scaled := smallExpm1(r.add(lost)).mulAdd(factor, factor)
	first, second := powerHalves(shifted)
	// Zero times -∞ gives the NaN that the plain formula does.
	positive := x.atLeast(number(0)).addProduct(x.atMost(number(0)), number(0))
	return positive.sub(scaled.mul(first).mul(second)).or(x.sign())
}

// sinOrCos is sin or cos. It passes on any x beyond maxAngle unchanged.
func sinOrCos(x vec, cosine bool) vec {
	size, shift := x.abs(), number(roundingShift)
	var shifted, turns, sign vec
	if cosine {
		// cos x = -sin(x - (n + ½)π) for even n.
		shifted = number(1/math.Pi).mulAdd(size, number(-0.5)).add(shift)
		turns, sign = shifted.sub(shift).add(number(0.5)), bits(signBit)
	} else {
		shifted = number(1/math.Pi).mulAdd(size, shift)
		turns, sign = shifted.sub(shift), x.sign()
	}
	sign = shifted.shifted(asm.VPSLLD, 31).xor(sign)
	beyond := size.is(greater, number(maxAngle))
	const roughPi = 0x1.921fb6p1 // taken apart first, since three parts hold more digits than a float64
	r := subMultiple(subMultiple(size, turns, roughPi, 1), turns, math.Pi-roughPi, 2)
	square := r.mul(r)
	const radius = math.Pi/2 + 0.01
	tail := square.polynomial(4, 0, radius*radius, func(s float64) float64 { return (math.Sin(math.Sqrt(s))/math.Sqrt(s) - 1) / s })
	y := tail.mul(square).mulAdd(r, r).atMost(number(1)).atLeast(number(-1))
	// Within 2⁻¹² of a maximum or minimum the answer rounds to ±1, and cos 0 must be exactly 1.
	atExtreme := number(math.Pi*0x1p-12).is(greater, square.sub(number(math.Pi*math.Pi/4)).abs())
	return beyond.blend(x, atExtreme.blend(y.sign().or(number(1)), y).xor(sign))
}
