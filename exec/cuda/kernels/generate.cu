// Makes each element from its position. Given: T, Label, and the macro RULE, one of the functions below.

struct Args {
	u64 key;
	T *out;
	const Label *labels;
	i64 count;
	Divisor classes;
};

// fraction is number i of the SplitMix64 sequence for the key, as the CPU draws it, from 0 up to 1.
template <int bits> DEVICE f64 fraction(u64 key, i64 i) {
	u64 z = key + u64(i + 1) * 0x9e3779b97f4a7c15ULL;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return f64((z ^ z >> 31) >> (64 - bits)) * (1 / f64(1ULL << bits));
}

// uniform takes only as many bits as T holds, so that nothing rounds up to 1.
DEVICE T uniform(const Args &a, i64 i) { return T(fraction<sizeof(T) == 4 ? 24 : 53>(a.key, i)); }

// normal is the Box-Muller transform.
DEVICE T normal(const Args &a, i64 i) {
	f64 radius = sqrt(-2 * log(1 - fraction<53>(a.key, 2 * i)));
	return T(radius * cos(6.28318530717958647692 * fraction<53>(a.key, 2 * i + 1)));
}

DEVICE T iota(const Args &, i64 i) { return T(i); }

DEVICE T oneHot(const Args &a, i64 i) {
	i64 column = a.classes.take(i);
	return i64(a.labels[i]) == column;
}

KERNEL(generate, 256) {
	i64 i = threadNumber();
	if (i < a.count) a.out[i] = RULE(a, i);
}
