// What every kernel starts with. A kernel has one parameter, its struct Args, all of whose members are
// made of 8-byte words. The host puts types and ranks before the source; sizes always come as arguments.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;

#define DEVICE __device__ __forceinline__

#ifndef KERNEL
#if __CUDA_ARCH__ >= 700
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Args a)
#else
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name(const Args a)
#endif
#endif

template <class T> constexpr bool isFloat = T(0.5) != T(0);

DEVICE i64 threadNumber() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

DEVICE f64 infinity() { return __longlong_as_double(0x7ff0000000000000LL); }

// Divisor divides numbers from 0 to 2^63 by a multiplication, since a GPU has no instruction for it.
struct Divisor {
	i64 value;
	u64 factor, shift;

	DEVICE i64 into(i64 n) const { return (__umul64hi(n, factor) + n) >> u32(shift); }

	// take leaves the quotient in n, and returns the remainder.
	DEVICE i64 take(i64 &n) const {
		i64 whole = n;
		n = into(n);
		return whole - n * value;
	}
};

template <class T, int N> struct Array {
	T items[N];
	DEVICE T &operator[](int i) { return items[i]; }
	DEVICE const T &operator[](int i) const { return items[i]; }
};

// Pack is N neighbouring elements, which move up to 16 bytes at a time.
template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Pack : Array<T, N> {};

// Walk finds where each of N operands is, at a row-major position in a space of R axes. Its axes are innermost first.
template <int R, int N> struct Walk {
	struct {
		Divisor size;
		i64 stride[N];
	} axes[R];

	DEVICE Array<i64, N> at(i64 position) const {
		Array<i64, N> where = {};
#pragma unroll
		for (int axis = 0; axis < R; axis++) {
			i64 index = axis < R - 1 ? axes[axis].size.take(position) : position;
#pragma unroll
			for (int i = 0; i < N; i++) where[i] += index * axes[axis].stride[i];
		}
		return where;
	}
};

// Signed overflow is undefined in C++, so integers wrap as unsigned ones. A bool is a u8 that is 0 or 1.
template <class T> DEVICE T plus(T a, T b) {
	if constexpr (isFloat<T>) return a + b;
	else if constexpr (sizeof(T) == 1) return a | b;
	else return T(u64(a) + u64(b));
}

template <class T> DEVICE T times(T a, T b) {
	if constexpr (isFloat<T>) return a * b;
	else return T(u64(a) * u64(b));
}

// A NaN wins in both of these.
template <class T> DEVICE T greater(T a, T b) {
	if constexpr (isFloat<T>) return a != a || b != b ? a + b : fmax(a, b);
	else return a > b ? a : b;
}

template <class T> DEVICE T lesser(T a, T b) {
	if constexpr (isFloat<T>) return a != a || b != b ? a + b : fmin(a, b);
	else return a < b ? a : b;
}

template <class T> DEVICE T highest() {
	if constexpr (isFloat<T>) return T(infinity());
	else return sizeof(T) == 1 ? 1 : T(~0ULL >> (65 - 8 * sizeof(T)));
}

template <class T> DEVICE T lowest() {
	if constexpr (isFloat<T>) return -highest<T>();
	else return sizeof(T) == 1 ? 0 : -highest<T>() - 1;
}

// Wide is what sums and products of T are accumulated in.
template <bool floating> struct WideOf { typedef i64 type; };
template <> struct WideOf<true> { typedef f64 type; };
template <class T> using Wide = typename WideOf<isFloat<T>>::type;

// wrapped counts a negative index from the end.
DEVICE i64 wrapped(i64 index, i64 size) { return index < 0 ? index + size : index; }
