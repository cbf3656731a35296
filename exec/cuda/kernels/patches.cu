// Moves between images [N,C,pixels] and the matrix of their patches, [C,taps,N,places].
// Given: T, the rank R and the macro OP.

enum Op { unfold, fold };
constexpr Op op = OP;

struct Args {
	T *images, *patches;
	// columns is N × places.
	i64 count, columns, flip;
	Divisor channels;
	Window window;
};

KERNEL(patches, 256) {
	const Window &window = a.window;
	i64 i = threadNumber(), plane = i;
	if (i >= a.count) return;
	Point point = op == unfold ? window.takePlace(plane) : window.takePixel(plane);
	i64 image = plane, channel = a.channels.take(image);
	// The channel's row for the first tap, at this image.
	T *__restrict__ row = a.patches + (channel * window.taps + (a.flip ? window.taps - 1 : 0)) * a.columns + image * window.places;
	i64 step = a.flip ? -a.columns : a.columns;
	if constexpr (op == unfold) {
		const T *pixels = a.images + plane * window.pixels;
		i64 at = i - plane * window.places;
		auto write = [&](i64 pixel, bool inside) {
			row[at] = inside ? __ldg(pixels + pixel) : T(0);
			at += step;
		};
		window.eachPixel(point, write);
	} else {
		f64 sum = 0;
		auto add = [&](i64 tap, i64 place) { sum += row[tap * step + place]; };
		window.eachPlace(point, add);
		a.images[i] = T(sum);
	}
}
