//go:build cuda

// Package cu links against the driver and exits if cuInit fails. So that a program starts with no driver, the
// functions that we use are defined here, against the declarations in cuda.h, and forward to a library opened
// later. scripts/with-cuda supplies the rest, which only fail.

// Hidden, so that the driver and cuBLAS never bind to these in place of the real ones.
#pragma GCC visibility push(hidden)
#include "shim.h"
#pragma GCC visibility pop

#include <dlfcn.h>

#define FORWARDED(X) \
	X(cuDriverGetVersion, (int *version), (version)) \
	X(cuGetErrorString, (CUresult result, const char **text), (result, text)) \
	X(cuDeviceGetCount, (int *count), (count)) \
	X(cuDeviceGet, (CUdevice *device, int ordinal), (device, ordinal)) \
	X(cuDeviceGetName, (char *name, int room, CUdevice device), (name, room, device)) \
	X(cuDeviceTotalMem, (size_t *bytes, CUdevice device), (bytes, device)) \
	X(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device), (value, which, device)) \
	X(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), (context, device)) \
	X(cuCtxSetCurrent, (CUcontext context), (context)) \
	X(cuStreamCreate, (CUstream *stream, unsigned flags), (stream, flags)) \
	X(cuStreamSynchronize, (CUstream stream), (stream)) \
	X(cuMemGetInfo, (size_t *left, size_t *total), (left, total)) \
	X(cuMemAlloc, (CUdeviceptr *address, size_t bytes), (address, bytes)) \
	X(cuMemFree, (CUdeviceptr address), (address)) \
	X(cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t bytes, CUstream stream), (to, from, bytes, stream)) \
	X(cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t bytes, CUstream stream), (to, from, bytes, stream)) \
	X(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream), (to, value, bytes, stream)) \
	X(cuModuleLoadData, (CUmodule *module, const void *image), (module, image)) \
	X(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name), (function, module, name)) \
	X(cuLaunchKernel, \
	  (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, \
	   CUstream stream, void **parameters, void **extra), \
	  (f, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra)) \
	X(cuEventCreate, (CUevent *event, unsigned flags), (event, flags)) \
	X(cuEventRecord, (CUevent event, CUstream stream), (event, stream)) \
	X(cuEventSynchronize, (CUevent event), (event)) \
	X(cuEventElapsedTime, (float *milliseconds, CUevent first, CUevent second), (milliseconds, first, second))

#define DEFINE(name, parameters, arguments) \
	static __typeof__(name) *real_##name; \
	CUresult name parameters { return real_##name ? real_##name arguments : CUDA_ERROR_NOT_INITIALIZED; }
FORWARDED(DEFINE)

// cuda.h renames some, as cuMemAlloc to cuMemAlloc_v2, and that is the symbol to look for.
#define SYMBOL(name) #name
#define RESOLVE(name, parameters, arguments) \
	if (!(real_##name = dlsym((void *)library, SYMBOL(name)))) return SYMBOL(name);

static __typeof__(cuInit) *real_cuInit;

const char *gradwire_resolve(uintptr_t library) {
	RESOLVE(cuInit, , )
	FORWARDED(RESOLVE)
	return NULL;
}

// This is for the init function of package cu. The driver starts only when a GPU is asked for.
CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

CUresult gradwire_initialize(void) { return real_cuInit(0); }

// Unlike the Launch of package cu, this allocates nothing, and takes a parameter of any size.
CUresult gradwire_launch(uintptr_t function, unsigned blocks, unsigned threads, uintptr_t stream, uint64_t *words, size_t bytes) {
	void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, words, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
	return cuLaunchKernel((CUfunction)function, blocks, 1, 1, threads, 1, 1, 0, (CUstream)stream, NULL, extra);
}

// The copies of package cu take untyped pointers, which cgo refuses where the bytes are a field of a struct that has pointers.
CUresult gradwire_write(CUdeviceptr to, const unsigned char *from, size_t bytes, uintptr_t stream) {
	return cuMemcpyHtoDAsync(to, from, bytes, (CUstream)stream);
}

CUresult gradwire_read(unsigned char *to, CUdeviceptr from, size_t bytes, uintptr_t stream) {
	CUresult result = cuMemcpyDtoHAsync(to, from, bytes, (CUstream)stream);
	return result == CUDA_SUCCESS ? cuStreamSynchronize((CUstream)stream) : result;
}

const char *gradwire_describe(CUresult result) {
	const char *text = NULL;
	return cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}
