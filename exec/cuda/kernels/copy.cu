// Moves a box between strided regions. Given: Bytes, the size of what one thread moves, and the rank R.

typedef Pack<u32, (Bytes + 3) / 4> Words;

struct Args {
	u8 *to;
	const u8 *from;
	i64 count;
	Walk<R, 2> walk;
};

KERNEL(copyBox, 256) {
	i64 i = threadNumber();
	if (i >= a.count) return;
	auto where = a.walk.at(i);
	if constexpr (Bytes == 1) a.to[where[0]] = a.from[where[1]];
	else if constexpr (Bytes == 2) reinterpret_cast<u16 *>(a.to)[where[0]] = reinterpret_cast<const u16 *>(a.from)[where[1]];
	else reinterpret_cast<Words *>(a.to)[where[0]] = reinterpret_cast<const Words *>(a.from)[where[1]];
}
