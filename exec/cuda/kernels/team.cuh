// A team is the threads of one block that share a group of elements. Its sizes follow from the tensor's
// shape alone, and it joins their results in a fixed order, so a result never varies between runs.

constexpr int mostThreads = 1024, warp = 32;

// Teams says how a block is divided. Both numbers are powers of two, and a block is a multiple of their product and of a warp.
// Neighbouring threads share a group if spacing is 1, and otherwise read neighbouring groups side by side.
struct Teams {
	i64 lanes, spacing;
};

template <class V> DEVICE V exchanged(V value, int distance) {
	u32 words[(sizeof(V) + 3) / 4] = {};
	memcpy(words, &value, sizeof(V));
#pragma unroll
	for (u32 &word : words) word = __shfl_xor_sync(0xffffffff, word, distance);
	memcpy(&value, words, sizeof(V));
	return value;
}

struct Member {
	int lanes, spacing, lane;
	// team counts over the whole launch.
	i64 team;

	DEVICE explicit Member(const Teams &teams) : lanes(teams.lanes), spacing(teams.spacing) {
		int spacingBits = __ffs(spacing) - 1, laneBits = __ffs(lanes) - 1;
		i64 thread = threadNumber();
		lane = (thread >> spacingBits) & (lanes - 1);
		team = (thread >> (spacingBits + laneBits) << spacingBits) + (thread & (spacing - 1));
	}

	// together gives every member the join of their values. All of a block's threads must call it.
	template <class V, class Join> DEVICE V together(V value, Join join) const {
		__shared__ V posted[mostThreads];
		int span = lanes * spacing;
		for (int distance = spacing; distance < span && distance < warp; distance *= 2) value = join(value, exchanged(value, distance));
		if (span > warp) {
			__syncthreads(); // the last call's values have been read
			posted[threadIdx.x] = value;
			__syncthreads();
			int first = (threadIdx.x & ~(span - 1)) + (threadIdx.x & (spacing - 1)), step = spacing > warp ? spacing : warp;
			value = posted[first];
			for (int next = step; next < span; next += step) value = join(value, posted[first + next]);
		}
		return value;
	}
};

// Groups splits a tensor into the sets of elements that differ only along some axes.
template <int StartRank, int MemberRank> struct Groups {
	i64 count, size;
	Teams teams;
	Walk<StartRank, 1> starts;
	Walk<MemberRank, 1> members;
};
