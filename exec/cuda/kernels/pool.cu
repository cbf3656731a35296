// Pooling. A gradient has a thread for each pixel, which adds up what the windows over it send.
// Given: T, the rank R and the macro OP.

enum Op { maxpool, maxpoolWinners, maxpoolGradient, avgpool, avgpoolGradient };
constexpr Op op = OP;

struct Args {
	T *out;
	// values are what is pooled, or the gradient. deciders are the image whose greatest elements choose.
	const T *values, *deciders;
	i64 *winners;
	i64 count;
	Window window;
};

// winner returns the pixel of the first greatest element. As in PyTorch, a NaN wins.
DEVICE i64 winner(const Window &window, const T *plane, const Box &box) {
	i64 found = window.pixelAt(box.first);
	T best = plane[found];
	box.each([&](const Point &point) {
		i64 pixel = window.pixelAt(point);
		T x = plane[pixel];
		if (x > best || x != x) found = pixel, best = x;
	});
	return found;
}

KERNEL(pool, 256) {
	const Window &window = a.window;
	i64 i = threadNumber(), plane = i;
	if (i >= a.count) return;
	f64 sum = 0;
	if constexpr (op == maxpoolGradient || op == avgpoolGradient) {
		Point pixel = window.takePixel(plane);
		window.covering(pixel).each([&](const Point &place) {
			i64 at = plane * window.places + window.placeAt(place);
			if constexpr (op == avgpoolGradient) sum += f64(a.values[at]) / window.covered(place).volume();
			else if (a.winners[at] == i) sum += a.values[at];
		});
		a.out[i] = T(sum);
	} else {
		Box box = window.covered(window.takePlace(plane));
		i64 start = plane * window.pixels;
		if constexpr (op == avgpool) {
			box.each([&](const Point &point) { sum += a.values[start + window.pixelAt(point)]; });
			a.out[i] = T(sum / box.volume());
		} else {
			i64 at = start + winner(window, a.deciders + start, box);
			if constexpr (op == maxpoolWinners) a.winners[i] = at;
			else a.out[i] = a.values[at];
		}
	}
}
