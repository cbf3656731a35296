// The ops that read each group more than once. Given: T, the ranks StartRank and MemberRank, and the macro OP.

enum Op { softmax, logSoftmax, logSumExp, standardize, layerNorm };
constexpr Op op = OP;

struct Args {
	const T *x, *scale, *bias;
	T *out, *mean, *variance;
	f64 epsilon;
	Groups<StartRank, MemberRank> groups;
};

// Share is one thread's elements of a group. It keeps the first few in registers, which for most rows is all.
struct Share {
	static constexpr int keeps = 8;
	const Args &a;
	Member me;
	i64 start, size;
	T kept[keeps];

	DEVICE explicit Share(const Args &args) : a(args), me(args.groups.teams) {
		bool real = me.team < a.groups.count;
		start = real ? a.groups.starts.at(me.team)[0] : 0;
		size = real ? a.groups.size : 0;
#pragma unroll
		for (int k = 0; k < keeps; k++) {
			int i = me.lane + k * me.lanes;
			kept[k] = i < size ? a.x[offset(i)] : T(0);
		}
	}

	DEVICE i64 offset(i64 i) const { return start + a.groups.members.at(i)[0]; }

	DEVICE bool leads() const { return me.lane == 0 && me.team < a.groups.count; }

	template <class Visit> DEVICE void each(Visit visit) const {
#pragma unroll
		for (int k = 0; k < keeps; k++) {
			int i = me.lane + k * me.lanes;
			if (i < size) visit(kept[k], i);
		}
		for (i64 i = me.lane + keeps * me.lanes; i < size; i += me.lanes) visit(a.x[offset(i)], i);
	}

	template <class Term> DEVICE f64 sum(Term term) const {
		f64 total = 0;
		each([&](T x, i64) { total += term(x); });
		return me.together(total, [](f64 a, f64 b) { return a + b; });
	}

	DEVICE T greatest() const {
		T top = lowest<T>();
		each([&](T x, i64) { top = greater(top, x); });
		return me.together(top, [](T a, T b) { return greater(a, b); });
	}

	template <class Rule> DEVICE void write(Rule rule) const {
		each([&](T x, i64 i) { a.out[offset(i)] = rule(x, i); });
	}
};

KERNEL(normalize, mostThreads) {
	Share share(a);
	if constexpr (op == standardize || op == layerNorm) {
		// Two passes: the mean of squares less the square of the mean cancels badly.
		f64 mean = share.sum([](T x) { return x; }) / a.groups.size;
		f64 variance = share.sum([&](T x) { return (x - mean) * (x - mean); }) / a.groups.size;
		f64 gain = rsqrt(variance + a.epsilon);
		share.write([&](T x, i64 i) {
			T y = T((x - mean) * gain);
			return op == layerNorm ? y * __ldg(a.scale + i) + __ldg(a.bias + i) : y;
		});
		if (op == standardize && share.leads()) {
			a.mean[share.me.team] = T(mean);
			a.variance[share.me.team] = T(variance);
		}
	} else {
		T top = share.greatest();
		f64 sum = share.sum([&](T x) { return exp(x - top); });
		if constexpr (op == softmax) {
			T gain = 1 / T(sum);
			share.write([&](T x, i64) { return exp(x - top) * gain; });
		} else if constexpr (op == logSoftmax) {
			// Subtracting top first keeps the logarithm from being lost beside a huge x.
			T logSum = T(log(sum));
			share.write([&](T x, i64) { return x - top - logSum; });
		} else if (share.leads()) {
			a.out[share.me.team] = fabs(top) == highest<T>() ? top : T(top + log(sum));
		}
	}
}
