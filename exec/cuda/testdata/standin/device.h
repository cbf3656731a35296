// As much of CUDA C as the kernels use, for g++. It includes no library header, since it is compiled with every kernel.

#include "thread.h"

static Thread *running;

#define __device__
#define __forceinline__ inline
#define __shared__ static
#define threadIdx (running->thread)
#define blockIdx (running->block)
#define blockDim (running->blockSize)
#define gridDim (running->gridSize)

#define KERNEL(name, threads) \
	static void body(const Args &a); \
	static void run(const void *arguments) { body(*static_cast<const Args *>(arguments)); } \
	extern "C" { \
	__attribute__((visibility("default"))) Entry name = {run, &running, sizeof(Args), threads}; \
	} \
	static void body(const Args &a)

inline void __syncthreads() { running->barrier(); }

inline unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance) {
	if (mask != ~0u) __builtin_trap();
	return running->exchange(value, distance);
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline void memcpy(void *to, const void *from, unsigned long bytes) { __builtin_memcpy(to, from, bytes); }
template <class T> T __ldg(const T *at) { return *at; }
template <class T> void atomicOr(T *at, T value) { *at |= value; }
template <class T> void atomicMax(T *at, T value) { *at = value > *at ? value : *at; }

#define UNARY(name) \
	inline float name(float x) { return __builtin_##name##f(x); } \
	inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name) \
	inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
	inline double name(double x, double y) { return __builtin_##name(x, y); }

UNARY(exp) UNARY(expm1) UNARY(log) UNARY(log1p) UNARY(sqrt) UNARY(erf) UNARY(erfc) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(rint)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
BINARY(pow) BINARY(fmod) BINARY(atan2)

inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }

// On a GPU, -0 is less than +0 here.
template <class T> T fmax(T x, T y) { return y != y || x > y || (x == y && __builtin_signbit(y)) ? x : y; }
template <class T> T fmin(T x, T y) { return -fmax(-x, -y); }
