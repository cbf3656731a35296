// One pass of a stable merge sort of positions along an axis: each finds its rank among the neighbouring run. Given: T.

struct Args {
	i64 *merged;
	// runs is null in the first pass, where each position is a run of its own.
	const i64 *runs;
	const T *keys;
	// wrap is added to negative integer keys. width is a power of two.
	i64 count, width, descending, wrap;
	Divisor inner, size;
};

// NaN counts as greatest.
DEVICE bool below(T x, T y) { return x < y || (x == x && y != y); }

KERNEL(merge, 256) {
	i64 i = threadNumber();
	if (i >= a.count) return;
	i64 rest = a.inner.into(i), rank = a.size.take(rest), line = i - rank * a.inner.value;
	auto position = [&](i64 r) { return a.runs ? a.runs[line + r * a.inner.value] : r; };
	auto key = [&](i64 r) {
		T x = a.keys[line + position(r) * a.inner.value];
		return isFloat<T> || a.wrap == 0 ? x : T(wrapped(i64(x), a.wrap));
	};
	auto before = [&](T x, T y) { return a.descending ? below(y, x) : below(x, y); };
	i64 own = rank & -a.width, other = own ^ a.width;
	i64 low = other, high = lesser(other + a.width, a.size.value);
	T mine = key(rank);
	while (low < high) {
		i64 middle = (low + high) / 2;
		// In a tie the earlier run comes first.
		if (other < own ? !before(mine, key(middle)) : before(key(middle), mine)) low = middle + 1;
		else high = middle;
	}
	a.merged[line + (lesser(own, other) + rank - own + low - other) * a.inner.value] = position(rank);
}
