// Casts, which give the same bits as package tensor's. exec/cuda/types.go writes the calls.

template <class To, class From> DEVICE To sameBits(From x) {
	To y;
	memcpy(&y, &x, sizeof y);
	return y;
}

// integer gives an integer of that many bits, held in a T.
// Another integer wraps. A float is truncated and held to the range, with NaN as 0.
template <class T, int bits, class From> DEVICE T integer(From x) {
	constexpr bool isSigned = T(-1) < T(1);
	if constexpr (isFloat<From>) {
		constexpr u64 most = ~0ULL >> (64 - bits + isSigned);
		constexpr T least = isSigned ? T(~most) : T(0);
		return x >= From(most) ? T(most) : x <= From(least) ? least : x != x ? T(0) : T(x);
	} else if constexpr (bits == 8 * sizeof(T)) {
		return T(x);
	} else {
		return T(u32(x) << (8 - bits)) >> (8 - bits);
	}
}

// Format is a float of at most 16 bits. sign is its sign bit, or 0 if it holds only positive powers of two.
// The others are codes: of the greatest finite number, of NaN, and of what lies beyond the range.
template <int mantissa, int leastExponent, u32 sign, u32 highest, u32 nan, u32 overflow> struct Format {
	static DEVICE f32 value(u32 code) {
		constexpr u32 infinity32 = 0x7f800000, nan32 = 0x7fc00000;
		if constexpr (sign == 0) {
			return sameBits<f32>(code == nan ? nan32 : code == 0 ? 1u << 22 : code << 23);
		} else {
			u32 magnitude = code & (sign - 1), bits = (magnitude << (23 - mantissa)) + (u32(leastExponent + 126) << 23);
			if constexpr (leastExponent > -126) {
				f32 step = sameBits<f32>(u32(127 + leastExponent - mantissa) << 23);
				if (magnitude >> mantissa == 0) bits = sameBits<u32>(f32(magnitude) * step);
			}
			if (magnitude > highest) bits = magnitude == overflow && overflow != nan ? infinity32 : nan32;
			if (nan == sign && code == nan) bits = nan32;
			return sameBits<f32>(code & sign ? bits | 1u << 31 : bits);
		}
	}

	// rounded takes the bits of a float whose own mantissa has that many. It rounds to the nearest, and a half to the even one.
	template <int own, class Bits> static DEVICE u32 rounded(Bits bits) {
		constexpr int width = 8 * sizeof(Bits), bias = (1 << (width - own - 2)) - 1;
		Bits magnitude = bits << 1 >> 1;
		if (magnitude > Bits(2 * bias + 1) << own) return nan;
		int field = greater(int(magnitude >> own), 1), exponent = greater(field - bias, leastExponent);
		int dropped = lesser(own - mantissa + exponent - (field - bias), own + 2);
		// The steps include the hidden bit, so they carry into the exponent as they should.
		Bits whole = magnitude - (Bits(field - 1) << own);
		u32 steps = (whole + (Bits(1) << (dropped - 1)) - 1 + (whole >> dropped & 1)) >> dropped;
		u32 code = (u32(exponent - leastExponent) << mantissa) + steps;
		if (sign == 0) code = greater(code, 1u) - 1;
		if (code > highest) code = overflow;
		return bits != magnitude && (code != 0 || nan != sign) ? code | sign : code;
	}

	template <class From> static DEVICE u32 code(From x) {
		if constexpr (isFloat<From> && sizeof(From) == 4 && leastExponent >= -126) return rounded<23>(sameBits<u32>(x));
		else return rounded<52>(sameBits<u64>(f64(x)));
	}
};
