// Sets found[0] if there is a NaN, and found[1] if there is an infinity.
// Given: T, and the macro VALUE, the number that an element stands for.

struct Args {
	u32 *found;
	const T *x;
	i64 count;
};

KERNEL(nonFinite, 256) {
	bool nan = false, inf = false;
	for (i64 i = threadNumber(); i < a.count; i += i64(gridDim.x) * blockDim.x) {
		T element = a.x[i];
		auto x = VALUE;
		nan |= x != x;
		inf |= fabs(x) == highest<decltype(x)>();
	}
	if (nan) atomicOr(a.found, 1u);
	if (inf) atomicOr(a.found + 1, 1u);
}
