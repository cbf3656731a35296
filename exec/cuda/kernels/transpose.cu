// A copy whose source is dense along rows and whose result is dense along columns. A block turns one
// tile in shared memory, so that a warp both reads and writes neighbours. Given: T and the rank R.

constexpr int side = 32, linesAtOnce = 8;

struct Args {
	T *to;
	const T *from;
	// toRow is the result's stride from row to row, and fromColumn the source's from column to column.
	i64 rows, columns, toRow, fromColumn;
	Divisor rowTiles, columnTiles;
	Walk<R, 2> planes;
};

KERNEL(transpose, side * linesAtOnce) {
	__shared__ T tile[side][side + 1]; // the extra column spreads a column over the banks
	i64 plane = blockIdx.x;
	i64 left = a.columnTiles.take(plane) * side;
	i64 top = a.rowTiles.take(plane) * side;
	auto where = a.planes.at(plane);
	int along = threadIdx.x % side;
#pragma unroll
	for (int k = 0; k < side; k += linesAtOnce) {
		int line = k + threadIdx.x / side;
		if (top + along < a.rows && left + line < a.columns) tile[line][along] = a.from[where[1] + (left + line) * a.fromColumn + top + along];
	}
	__syncthreads();
#pragma unroll
	for (int k = 0; k < side; k += linesAtOnce) {
		int line = k + threadIdx.x / side;
		if (top + line < a.rows && left + along < a.columns) a.to[where[0] + (top + line) * a.toRow + left + along] = tile[along][line];
	}
}
