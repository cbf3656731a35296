#include <cuda.h>
#include <stdint.h>

// Points the forwarders of shim.c into the library that dlopen returned. Gives the name of a function that it lacks, or NULL.
const char *gradwire_resolve(uintptr_t library);

CUresult gradwire_initialize(void);
CUresult gradwire_launch(uintptr_t function, unsigned blocks, unsigned threads, uintptr_t stream, uint64_t *words, size_t bytes);
CUresult gradwire_write(CUdeviceptr to, const unsigned char *from, size_t bytes, uintptr_t stream);
CUresult gradwire_read(unsigned char *to, CUdeviceptr from, size_t bytes, uintptr_t stream);
const char *gradwire_describe(CUresult result);
