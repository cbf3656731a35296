// A stand-in for NVIDIA's driver, NVRTC and cuBLAS, for tests on a computer with no GPU. g++ compiles each kernel,
// and its threads are fibers that run one at a time. It says nothing of speed, of a GPU's rounding, or of
// faults that need work to run behind the host. docs/cuda.md lists the variables that steer it.

#include <cuda.h>

#include <cstddef>
#include <string>

#include "thread.h"

// setting returns the variable STANDIN_name, or nothing.
std::string setting(const char *name);

// refuse says what the real library would have objected to, and returns result.
int refuse(int result, const char *why);

// holds reports whether the bytes lie within one allocation.
bool holds(CUdeviceptr address, size_t bytes);

// usable reports whether this thread has a context, and stream is one that was made in it.
bool usable(CUstream stream);

// runGrid returns what was wrong with the kernel's barriers and shuffles, or null.
const char *runGrid(const Entry &entry, const void *arguments, unsigned blocks, unsigned threads, bool reversed);
