// A box that slides over the R spatial axes of an image. A pixel is a position in the image's plane, a
// place one in the result's, and a tap one in the window. All three count row-major.

struct WindowAxis {
	Divisor pixels, places, stride;
	i64 size, dilation, before;
};

typedef Array<i64, R> Point;

struct Box {
	Point first, end;

	DEVICE i64 volume() const {
		i64 product = 1;
#pragma unroll
		for (int axis = 0; axis < R; axis++) product *= end[axis] - first[axis];
		return product;
	}

	// each visits the points in row-major order.
	template <int axis = 0, class Visit> DEVICE void each(Visit visit, Point point = {}) const {
		if constexpr (axis == R) visit(point);
		else for (point[axis] = first[axis]; point[axis] < end[axis]; point[axis]++) each<axis + 1>(visit, point);
	}
};

struct Window {
	// pixels and places are the sizes of the planes.
	i64 pixels, places, taps;
	WindowAxis axes[R];

	// These two leave in position the number of its plane.
	DEVICE Point takePixel(i64 &position) const {
		Point point;
#pragma unroll
		for (int axis = R - 1; axis >= 0; axis--) point[axis] = axes[axis].pixels.take(position);
		return point;
	}

	DEVICE Point takePlace(i64 &position) const {
		Point point;
#pragma unroll
		for (int axis = R - 1; axis >= 0; axis--) point[axis] = axes[axis].places.take(position);
		return point;
	}

	DEVICE i64 pixelAt(const Point &point) const {
		i64 pixel = 0;
#pragma unroll
		for (int axis = 0; axis < R; axis++) pixel = pixel * axes[axis].pixels.value + point[axis];
		return pixel;
	}

	DEVICE i64 placeAt(const Point &point) const {
		i64 place = 0;
#pragma unroll
		for (int axis = 0; axis < R; axis++) place = place * axes[axis].places.value + point[axis];
		return place;
	}

	// covered gives the pixels under a pool's window.
	DEVICE Box covered(const Point &place) const {
		Box box;
#pragma unroll
		for (int axis = 0; axis < R; axis++) {
			i64 first = place[axis] * axes[axis].stride.value - axes[axis].before;
			box.first[axis] = greater(first, 0LL);
			box.end[axis] = lesser(first + axes[axis].size, axes[axis].pixels.value);
		}
		return box;
	}

	// covering gives the places at which a pool's window is over a pixel.
	DEVICE Box covering(const Point &pixel) const {
		Box box;
#pragma unroll
		for (int axis = 0; axis < R; axis++) {
			const WindowAxis &w = axes[axis];
			i64 padded = pixel[axis] + w.before;
			box.first[axis] = padded < w.size ? 0 : w.stride.into(padded - w.size) + 1;
			box.end[axis] = lesser(w.stride.into(padded) + 1, w.places.value);
		}
		return box;
	}

	// eachPixel visits every tap of a filter at one place, with the pixel that it meets and whether that is inside the image.
	template <int axis = 0, class Visit> DEVICE void eachPixel(const Point &place, Visit &visit, i64 pixel = 0, bool inside = true) const {
		if constexpr (axis == R) {
			visit(pixel, inside);
		} else {
			const WindowAxis &w = axes[axis];
			i64 along = place[axis] * w.stride.value - w.before;
			for (i64 k = 0; k < w.size; k++, along += w.dilation) {
				eachPixel<axis + 1>(place, visit, u64(pixel) * w.pixels.value + along, inside && u64(along) < u64(w.pixels.value));
			}
		}
	}

	// eachPlace visits each tap of a filter that meets a pixel, with the place at which it does.
	template <int axis = 0, class Visit> DEVICE void eachPlace(const Point &pixel, Visit &visit, i64 tap = 0, i64 place = 0) const {
		if constexpr (axis == R) {
			visit(tap, place);
		} else {
			const WindowAxis &w = axes[axis];
			for (i64 k = 0, distance = pixel[axis] + w.before; k < w.size && distance >= 0; k++, distance -= w.dilation) {
				i64 along = distance;
				if (w.stride.take(along) == 0 && along < w.places.value) eachPlace<axis + 1>(pixel, visit, tap * w.size + k, place * w.places.value + along);
			}
		}
	}
};
