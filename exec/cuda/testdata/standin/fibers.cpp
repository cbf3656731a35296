// Runs a block a warp at a time, each thread going as far as it can. So a missing barrier lets one thread run far ahead
// of the rest, and which one depends on the order.

#include <cstdint>

#include "standin.h"

// swapcontext makes a system call, which would be most of the tests' time.
extern "C" void switchStacks(void **save, void *resume);
asm(R"(
	.text
switchStacks:
	push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
	mov %rsp, (%rdi)
	mov %rsi, %rsp
	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
	pop %rax
	jmp *%rax
)");

namespace {

constexpr unsigned warp = 32, mostThreads = 1024;

enum State { ready, exchanging, atBarrier, done };

struct Fiber {
	void *stackPointer;
	State state;
	unsigned offered, received;
	int distance;
};

// The odd size keeps the stacks' tops off each other's lines in the cache.
alignas(16) char stacks[mostThreads][32 * 1024 + 192];
Fiber fibers[mostThreads], *current;
void *scheduler;
Thread thread;
const Entry *kernel;
const void *kernelArguments;

void pause(State state) {
	current->state = state;
	switchStacks(&current->stackPointer, scheduler);
}

void begin() {
	kernel->run(kernelArguments);
	pause(done);
}

unsigned exchange(unsigned value, int distance) {
	current->offered = value;
	current->distance = distance;
	pause(exchanging);
	return current->received;
}

void prepare(unsigned i) {
	constexpr int savedRegisters = 6;
	void **top = reinterpret_cast<void **>(stacks[i] + sizeof stacks[i]) - 2;
	top[0] = reinterpret_cast<void *>(begin);
	fibers[i] = {top - savedRegisters, ready};
}

// runWarp goes on until each thread has ended or is at a barrier.
const char *runWarp(unsigned first, bool reversed) {
	Fiber *lanes = fibers + first;
	for (;;) {
		unsigned waiting = 0;
		for (unsigned n = 0; n < warp; n++) {
			unsigned lane = reversed ? warp - 1 - n : n;
			current = lanes + lane;
			thread.thread.x = first + lane;
			switchStacks(&scheduler, current->stackPointer);
			waiting += current->state == exchanging;
		}
		if (waiting == 0) return nullptr;
		if (waiting < warp) return "only part of a warp reached a shuffle";
		for (unsigned lane = 0; lane < warp; lane++) lanes[lane].received = lanes[(lane ^ lanes[lane].distance) % warp].offered;
	}
}

const char *runBlock(unsigned threads, bool reversed) {
	for (unsigned i = 0; i < threads; i++) prepare(i);
	for (;;) {
		for (unsigned n = 0; n < threads; n += warp) {
			if (const char *fault = runWarp(reversed ? threads - warp - n : n, reversed)) return fault;
		}
		unsigned ended = 0;
		for (unsigned i = 0; i < threads; i++) ended += fibers[i].state == done;
		if (ended == threads) return nullptr;
		if (ended > 0) return "only part of a block reached a barrier";
	}
}

} // namespace

const char *runGrid(const Entry &entry, const void *arguments, unsigned blocks, unsigned threads, bool reversed) {
	if (threads % warp != 0) return "the block is not whole warps";
	kernel = &entry;
	kernelArguments = arguments;
	thread = {{}, {}, {threads}, {blocks}, [] { pause(atBarrier); }, exchange};
	*entry.thread = &thread;
	for (unsigned n = 0; n < blocks; n++) {
		thread.block.x = reversed ? blocks - 1 - n : n;
		if (const char *fault = runBlock(threads, reversed)) return fault;
	}
	return nullptr;
}
