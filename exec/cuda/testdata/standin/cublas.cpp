// cuBLAS, by its documented rules: matrices are column-major, a leading dimension is at least the rows that
// are stored, C is not read where beta is 0, and the matrices of a batch of results do not overlap.

#include <algorithm>
#include <vector>

#include "standin.h"

namespace {

enum Status { success = 0, notInitialized = 1, invalidValue = 7 };
enum Operation { plain = 0, transposed = 1 };
enum Math { defaultMath = 0, tf32Math = 3 };

struct Handle {
	CUstream stream;
	Math math;
};

// Stored is a batch of matrices. Its rows and columns are those in memory, before any operation.
template <class T> struct Stored {
	T *data;
	long long rows, columns, leading, stride;

	long long span() const { return (columns - 1) * leading + rows; }

	bool valid(int batch) const {
		return leading >= std::max(rows, 1LL) && stride >= 0 && holds(CUdeviceptr(data), ((batch - 1) * stride + span()) * sizeof(T));
	}

	T &at(int matrix, long long row, long long column) const { return data[matrix * stride + column * leading + row]; }
};

float rounded(float x, Math math) { return math == tf32Math ? __builtin_bit_cast(float, (__builtin_bit_cast(unsigned, x) + 0x1000) & ~0x1fffu) : x; }
double rounded(double x, Math) { return x; }

template <class T>
int gemm(Handle *handle, Operation opA, Operation opB, int m, int n, int k, const T *alpha, const T *A, int lda, long long strideA, const T *B, int ldb,
         long long strideB, const T *beta, T *C, int ldc, long long strideC, int batch) {
	if (!usable(handle->stream)) return refuse(notInitialized, "cuBLAS has no stream, or not one of the current context");
	if (m < 1 || n < 1 || k < 1 || batch < 1 || unsigned(opA) > transposed || unsigned(opB) > transposed) return refuse(invalidValue, "a size or operation is out of range");
	Stored<const T> a{A, opA ? k : m, opA ? m : k, lda, strideA}, b{B, opB ? n : k, opB ? k : n, ldb, strideB};
	Stored<T> c{C, m, n, ldc, strideC};
	if (!a.valid(batch) || !b.valid(batch) || !c.valid(batch)) return refuse(invalidValue, "a leading dimension is too small, or a matrix leaves its allocation");
	if (batch > 1 && strideC < c.span()) return refuse(invalidValue, "the results overlap");
	std::vector<double> sums(m);
	for (int matrix = 0; matrix < batch; matrix++) {
		for (int j = 0; j < n; j++) {
			std::fill(sums.begin(), sums.end(), 0);
			for (int l = 0; l < k; l++) {
				double factor = rounded(opB ? b.at(matrix, j, l) : b.at(matrix, l, j), handle->math);
				for (int i = 0; i < m; i++) sums[i] += rounded(opA ? a.at(matrix, l, i) : a.at(matrix, i, l), handle->math) * factor;
			}
			for (int i = 0; i < m; i++) c.at(matrix, i, j) = *alpha * sums[i] + (*beta == 0 ? 0 : *beta * c.at(matrix, i, j));
		}
	}
	return success;
}

} // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

// The parameters are those of cublas_api.h, which comes only in a package too large to fetch for a test.
#define PRODUCTS(letter, T) \
	EXPORT int cublas##letter##gemm_v2(Handle *handle, Operation opA, Operation opB, int m, int n, int k, const T *alpha, const T *A, int lda, \
	                                   const T *B, int ldb, const T *beta, T *C, int ldc) { \
		return gemm(handle, opA, opB, m, n, k, alpha, A, lda, 0, B, ldb, 0, beta, C, ldc, 0, 1); \
	} \
	EXPORT int cublas##letter##gemmStridedBatched(Handle *handle, Operation opA, Operation opB, int m, int n, int k, const T *alpha, const T *A, \
	                                              int lda, long long strideA, const T *B, int ldb, long long strideB, const T *beta, T *C, \
	                                              int ldc, long long strideC, int batch) { \
		return gemm(handle, opA, opB, m, n, k, alpha, A, lda, strideA, B, ldb, strideB, beta, C, ldc, strideC, batch); \
	}

PRODUCTS(S, float)
PRODUCTS(D, double)

EXPORT int cublasCreate_v2(Handle **handle) { return *handle = new Handle{}, success; }

EXPORT int cublasSetStream_v2(Handle *handle, CUstream stream) { return handle->stream = stream, success; }

EXPORT int cublasSetMathMode(Handle *handle, Math math) { return handle->math = math, math == defaultMath || math == tf32Math ? success : invalidValue; }

EXPORT const char *cublasGetStatusString(int) { return "the stand-in refused"; }
