// Combines updates into the places that their indices give. Each line of indices has been sorted, and the thread
// at the start of a run of equal ones does them all in their first order, so nothing is atomic.
// Given: T, Index, the rank R, Tally, and the macro COMBINE, an expression of old and update.

struct Args {
	T *out;
	const T *updates;
	const Index *indices;
	const i64 *order;
	// size is the length of the axis in out, and entries its length in the others. The strides are along it.
	i64 count, size, entries, outStride, updateStride, indexStride;
	// The operands are the starts of the lines of out, updates and indices, and the position along the line.
	Walk<R, 4> walk;
};

KERNEL(scatter, 256) {
	i64 i = threadNumber();
	if (i >= a.count) return;
	auto where = a.walk.at(i);
	auto entry = [&](i64 rank) { return a.order[where[2] + rank * a.indexStride]; };
	auto target = [&](i64 rank) { return wrapped(a.indices[where[2] + entry(rank) * a.indexStride], a.size); };
	i64 rank = where[3], place = target(rank);
	if (rank > 0 && target(rank - 1) == place) return;
	T *out = a.out + where[0] + place * a.outStride;
	Tally old = *out;
	for (; rank < a.entries && target(rank) == place; rank++) {
		Tally update = a.updates[where[1] + entry(rank) * a.updateStride];
		old = COMBINE;
	}
	*out = T(old);
}
