// Finds the first element that is not a whole number from low up to high, or if inverted is set, the first that is.
// It leaves count less that position in found, which starts as 0. Given: T.

struct Args {
	u64 *found;
	const T *x;
	i64 count, low, high, inverted;
};

KERNEL(verify, 256) {
	i64 i = threadNumber();
	if (i >= a.count) return;
	Wide<T> x = a.x[i];
	bool inside = x >= a.low && x < a.high && x == Wide<T>(i64(x));
	if (inside == (a.inverted != 0)) atomicMax(a.found, u64(a.count - i));
}
