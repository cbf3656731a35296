// Takes each element of the result from the place along one axis that an index gives. Given: T, Index and the rank R.

struct Args {
	T *out;
	const T *x;
	const Index *indices;
	i64 count, size, stride;
	// The operands are x, which stays at the start of the axis, and the indices.
	Walk<R, 2> walk;
};

KERNEL(gather, 256) {
	i64 i = threadNumber();
	if (i >= a.count) return;
	auto where = a.walk.at(i);
	a.out[i] = a.x[where[0] + wrapped(a.indices[where[1]], a.size) * a.stride];
}
