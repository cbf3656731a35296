// A convolution whose groups are too small for a matrix product to pay. A thread makes one element of the result.
// Given: T and the rank R.

struct Args {
	T *out;
	const T *images, *filters;
	// channels counts those of one group, and perGroup its filters.
	i64 count, channels, flip;
	Divisor filterCount, perGroup;
	Window window;
};

KERNEL(depthwise, 256) {
	const Window &window = a.window;
	i64 i = threadNumber(), plane = i;
	if (i >= a.count) return;
	Point place = window.takePlace(plane);
	const T *pixels = a.images + a.perGroup.into(plane) * a.channels * window.pixels;
	const T *weights = a.filters + a.filterCount.take(plane) * a.channels * window.taps;
	T sum = 0;
	for (i64 channel = 0; channel < a.channels; channel++, pixels += window.pixels, weights += window.taps) {
		i64 tap = a.flip ? window.taps - 1 : 0;
		auto add = [&](i64 pixel, bool inside) {
			// Padding is multiplied too, so that an infinite weight gives NaN as it does elsewhere.
			sum = fma(inside ? pixels[pixel] : T(0), weights[tap], sum);
			tap += a.flip ? -1 : 1;
		};
		window.eachPixel(place, add);
	}
	a.out[i] = sum;
}
