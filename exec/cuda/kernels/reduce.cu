// Gives one element for each group. A few long groups are first cut into parts, whose tallies a second launch joins.
// Given: T, the ranks StartRank and MemberRank, and the macro REDUCER.

template <bool averages> struct Sum {
	typedef Wide<T> Tally;
	typedef T Result;
	static DEVICE Tally none() { return 0; }
	static DEVICE Tally of(T x, i64) { return x; }
	static DEVICE Tally join(Tally a, Tally b) { return plus(a, b); }
	static DEVICE T result(Tally sum, i64 count) { return T(averages ? sum / count : sum); }
};

struct Product : Sum<false> {
	static DEVICE Tally none() { return 1; }
	static DEVICE Tally join(Tally a, Tally b) { return times(a, b); }
};

template <bool greatest> struct Extreme {
	typedef T Tally;
	typedef T Result;
	static DEVICE T none() { return greatest ? lowest<T>() : highest<T>(); }
	static DEVICE T of(T x, i64) { return x; }
	static DEVICE T join(T a, T b) { return greatest ? greater(a, b) : lesser(a, b); }
	static DEVICE T result(T x, i64) { return x; }
};

// Locate finds the first NaN, or else the first extreme.
template <bool greatest> struct Locate {
	struct Tally {
		T value;
		i32 position;
	};
	typedef i32 Result;
	static DEVICE Tally none() { return {Extreme<greatest>::none(), highest<i32>()}; }
	static DEVICE Tally of(T x, i64 position) { return {x, i32(position)}; }
	static DEVICE bool beats(T a, T b) { return (greatest ? a > b : a < b) || (a != a && b == b); }
	static DEVICE Tally join(Tally a, Tally b) {
		return beats(a.value, b.value) || (!beats(b.value, a.value) && a.position < b.position) ? a : b;
	}
	static DEVICE i32 result(Tally found, i64) { return found.position; }
};

typedef REDUCER Reducer;
typedef Reducer::Tally Tally;

struct Args {
	// The launch reads x, or else tallies. It writes out, or else a tally for each part and group.
	const T *x;
	const Tally *tallies;
	Reducer::Result *out;
	Tally *partTallies;
	// elements counts those of x in one whole group.
	i64 elements, parts, partSize;
	Divisor groupCount;
	Groups<StartRank, MemberRank> groups;
};

KERNEL(reduce, mostThreads) {
	Member me(a.groups.teams);
	i64 part = me.team, group = a.groupCount.take(part);
	Tally tally = Reducer::none();
	if (part < a.parts) {
		i64 start = a.groups.starts.at(group)[0], first = part * a.partSize + me.lane, end = lesser((part + 1) * a.partSize, a.groups.size);
		if (a.tallies) {
			for (i64 i = first; i < end; i += me.lanes) tally = Reducer::join(tally, a.tallies[start + a.groups.members.at(i)[0]]);
		} else {
			// Several loads are in flight before the first is used.
			constexpr int ahead = 4;
			for (i64 i = first; i < end; i += ahead * me.lanes) {
				T x[ahead];
#pragma unroll
				for (int k = 0; k < ahead; k++) {
					if (i + k * me.lanes < end) x[k] = a.x[start + a.groups.members.at(i + k * me.lanes)[0]];
				}
#pragma unroll
				for (int k = 0; k < ahead; k++) {
					if (i + k * me.lanes < end) tally = Reducer::join(tally, Reducer::of(x[k], i + k * me.lanes));
				}
			}
		}
	}
	tally = me.together(tally, [](Tally a, Tally b) { return Reducer::join(a, b); });
	if (part >= a.parts || me.lane != 0) return;
	if (a.partTallies) a.partTallies[group * a.parts + part] = tally;
	else a.out[group] = Reducer::result(tally, a.elements);
}
