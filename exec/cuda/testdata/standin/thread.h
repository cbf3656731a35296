// What the stand-in and the kernels that it loads know of each other.

struct Coordinates {
	unsigned x;
};

// Thread is the one that is running.
struct Thread {
	Coordinates thread, block, blockSize, gridSize;
	void (*barrier)();
	unsigned (*exchange)(unsigned value, int distance);
};

// Entry is what a kernel exports under its own name.
struct Entry {
	void (*run)(const void *arguments);
	Thread **thread;
	unsigned long argumentBytes;
	unsigned mostThreads;
};
