// Each member of a team adds up one stretch of a line, and then writes it, starting from the sum of the stretches before.
// Given: T, and the ranks StartRank and MemberRank.

struct Args {
	const T *x;
	T *out;
	// Where the lines are taken from their ends, first is the offset of the last member and the stride is negative.
	i64 first, stretch, exclusive;
	Groups<StartRank, MemberRank> groups;
};

KERNEL(cumsum, mostThreads) {
	__shared__ Wide<T> sums[mostThreads];
	Member me(a.groups.teams);
	i64 from = me.lane * a.stretch, end = me.team < a.groups.count ? lesser(from + a.stretch, a.groups.size) : 0;
	i64 start = a.first + a.groups.starts.at(me.team)[0];
	Wide<T> sum = 0;
	for (i64 i = from; i < end && me.lane < me.lanes - 1; i++) sum = plus<Wide<T>>(sum, a.x[start + a.groups.members.at(i)[0]]);
	sums[threadIdx.x] = sum;
	__syncthreads();
	sum = 0;
	for (int back = me.lane; back > 0; back--) sum = plus(sum, sums[threadIdx.x - back * me.spacing]);
	for (i64 i = from; i < end; i++) {
		i64 at = start + a.groups.members.at(i)[0];
		Wide<T> before = sum;
		sum = plus<Wide<T>>(sum, a.x[at]);
		a.out[at] = T(a.exclusive ? before : sum);
	}
}
