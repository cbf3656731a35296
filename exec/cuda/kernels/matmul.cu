// The matrix product, for integers and where there is no cuBLAS. A block makes one tile of the result from
// slabs of both operands in shared memory, and each thread keeps a few rows and columns of it. Given: T and the rank R.

constexpr int side = 64, depth = 16, across = 16, each = side / across, threads = across * across;

struct Operand {
	const T *data;
	// The strides along the axis that the result has too, and along the one that is summed.
	i64 outer, inner;
};

struct Args {
	T *out;
	Operand left, right;
	i64 rows, columns, inner, outRow, accumulate;
	Divisor rowTiles, columnTiles;
	// The operands are out, left and right.
	Walk<R, 3> batch;
};

typedef T Slab[depth][side + 1];

DEVICE void fetch(Slab &slab, const Operand &from, i64 start, i64 first, i64 outers, i64 k0, i64 inners) {
#pragma unroll
	for (int n = 0; n < side * depth; n += threads) {
		// Neighbouring threads read neighbouring elements, whichever way the operand lies.
		int i = n + threadIdx.x, k = from.inner == 1 ? i % depth : i / side, outer = from.inner == 1 ? i / depth : i % side;
		bool inside = first + outer < outers && k0 + k < inners;
		slab[k][outer] = inside ? from.data[start + (first + outer) * from.outer + (k0 + k) * from.inner] : T(0);
	}
}

template <class U> DEVICE U multiplyAdd(U x, U y, U sum) {
	if constexpr (isFloat<U>) return fma(x, y, sum);
	else return plus(sum, times(x, y));
}

KERNEL(matmul, threads) {
	__shared__ Slab lefts, rights;
	i64 matrix = blockIdx.x;
	i64 left = a.columnTiles.take(matrix) * side;
	i64 top = a.rowTiles.take(matrix) * side;
	auto where = a.batch.at(matrix);
	int row = threadIdx.x / across, column = threadIdx.x % across;
	T totals[each][each] = {};
	// Long sums are made in stretches, which keeps their rounding small.
	constexpr int stretch = 16 * depth;
	for (i64 first = 0; first < a.inner; first += stretch) {
		T sums[each][each] = {};
		for (i64 k0 = first; k0 < first + stretch && k0 < a.inner; k0 += depth) {
			fetch(lefts, a.left, where[1], top, a.rows, k0, a.inner);
			fetch(rights, a.right, where[2], left, a.columns, k0, a.inner);
			__syncthreads();
#pragma unroll 4
			for (int k = 0; k < depth; k++) {
#pragma unroll
				for (int n = 0; n < each * each; n++) {
					int i = n / each, j = n % each;
					sums[i][j] = multiplyAdd(lefts[k][row + i * across], rights[k][column + j * across], sums[i][j]);
				}
			}
			__syncthreads();
		}
#pragma unroll
		for (int n = 0; n < each * each; n++) totals[n / each][n % each] = plus(totals[n / each][n % each], sums[n / each][n % each]);
	}
#pragma unroll
	for (int n = 0; n < each * each; n++) {
		i64 i = top + row + n / each * across, j = left + column + n % each * across;
		if (i >= a.rows || j >= a.columns) continue;
		T *out = a.out + where[0] + i * a.outRow + j;
		*out = a.accumulate ? plus(*out, totals[n / each][n % each]) : totals[n / each][n % each];
	}
}
