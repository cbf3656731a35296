// The pointwise ops that are more than one expression. exec/cuda/pointwise.go lists them all.

template <class T> DEVICE T negative(T x) {
	if constexpr (isFloat<T>) return -x;
	else return T(0 - u64(x));
}

template <class T> DEVICE T minus(T a, T b) {
	if constexpr (isFloat<T>) return a - b;
	else return T(u64(a) - u64(b));
}

template <class T> DEVICE T magnitude(T x) {
	if constexpr (isFloat<T>) return fabs(x);
	else return x < 0 ? negative(x) : x;
}

// The host has made sure that an integer b is not 0.
template <class T> DEVICE T quotient(T a, T b) {
	if constexpr (isFloat<T>) return a / b;
	else return b == -1 ? negative(a) : a / b;
}

template <class T> DEVICE T truncatedRemainder(T a, T b) {
	if constexpr (isFloat<T>) return fmod(a, b);
	else return b == -1 ? 0 : a % b;
}

template <class T> DEVICE T flooredRemainder(T a, T b) {
	T left = truncatedRemainder(a, b);
	return left != 0 && (left < 0) != (b < 0) ? left + b : left;
}

// For integers, power truncates the fraction that a negative exponent gives.
template <class T> DEVICE T power(T base, T exponent) {
	if constexpr (isFloat<T>) {
		return exponent == 2 ? base * base : pow(base, exponent);
	} else {
		T result = exponent >= 0 || base == 1 || base == -1;
		for (exponent = exponent < 0 ? exponent & 1 : exponent; exponent > 0; exponent >>= 1) {
			if (exponent & 1) result = times(result, base);
			base = times(base, base);
		}
		return result;
	}
}

template <class T> DEVICE T sigmoid(T x) {
	T small = exp(-fabs(x));
	return (x < 0 ? small : T(1)) / (1 + small);
}

template <class T> DEVICE T gelu(T x) { return x * T(0.5) * erfc(x * T(-0.70710678118654752440)); }

template <class T> DEVICE T softplus(T x) { return greater(x, T(0)) + log1p(exp(-fabs(x))); }

template <int N, class T> DEVICE Pack<T, N> load(const T *from) { return *reinterpret_cast<const Pack<T, N> *>(from); }

template <int N, class T> DEVICE void store(T *to, const Pack<T, N> &pack) { *reinterpret_cast<Pack<T, N> *>(to) = pack; }
