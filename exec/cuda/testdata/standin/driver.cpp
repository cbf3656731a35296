// The driver. Each function is defined against its declaration in cuda.h.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "standin.h"

struct CUctx_st {};
struct CUstream_st {
	CUcontext context;
};
struct CUevent_st {
	std::chrono::steady_clock::time_point time;
	bool recorded;
};

namespace {

constexpr size_t page = 4096, widestLoad = 16, memory = size_t(4) << 30;
// poison is a NaN, and is in all memory that nothing has written.
constexpr int poison = 0xff;

CUctx_st contexts[8];
thread_local CUcontext bound;
std::mutex memoryMutex, launchMutex;
std::map<CUdeviceptr, size_t> allocations;
size_t allocated;

size_t roundUp(size_t n, size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

CUresult invalid(const char *why) { return CUresult(refuse(CUDA_ERROR_INVALID_VALUE, why)); }

// state is what any call that queues or waits on the stream returns first.
CUresult state(CUstream stream) {
	if (!usable(stream)) return CUresult(refuse(CUDA_ERROR_INVALID_CONTEXT, "the stream's context is not current on this thread"));
	return CUDA_SUCCESS;
}

CUresult transfer(CUstream stream, CUdeviceptr address, size_t bytes) {
	if (CUresult result = state(stream)) return result;
	return holds(address, bytes) ? CUDA_SUCCESS : invalid("a transfer leaves its allocation");
}

int gpus() { return setting("GPUS").empty() ? 1 : std::stoi(setting("GPUS")); }

} // namespace

std::string setting(const char *name) {
	const char *value = getenv((std::string("STANDIN_") + name).c_str());
	return value ? value : "";
}

int refuse(int result, const char *why) {
	fprintf(stderr, "stand-in: %s\n", why);
	return result;
}

bool holds(CUdeviceptr address, size_t bytes) {
	std::lock_guard lock(memoryMutex);
	auto found = allocations.upper_bound(address);
	return found != allocations.begin() && (--found, address + bytes <= found->first + found->second);
}

bool usable(CUstream stream) { return stream && bound && stream->context == bound; }

CUresult cuInit(unsigned) {
	dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL); // for the kernels
	return gpus() > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) { return *version = 13000, CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult result, const char **text) {
	*text = result == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "the stand-in refused";
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) { return *count = gpus(), CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, ordinal < gpus() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE; }

CUresult cuDeviceGetName(char *name, int room, CUdevice) { return snprintf(name, room, "Stand-in"), CUDA_SUCCESS; }

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return *bytes = memory, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice) {
	switch (which) {
	case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 132, CUDA_SUCCESS;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 9, CUDA_SUCCESS;
	case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0, CUDA_SUCCESS;
	default: return invalid("an attribute that it does not have");
	}
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return *context = contexts + device, CUDA_SUCCESS; }

CUresult cuCtxSetCurrent(CUcontext context) { return bound = context, CUDA_SUCCESS; }

CUresult cuStreamCreate(CUstream *stream, unsigned) { return *stream = new CUstream_st{bound}, state(*stream); }

CUresult cuStreamSynchronize(CUstream stream) { return setting("FAULT") == "lost" ? CUDA_ERROR_ILLEGAL_ADDRESS : state(stream); }

CUresult cuMemGetInfo(size_t *left, size_t *total) {
	std::lock_guard lock(memoryMutex);
	*left = memory - allocated, *total = memory;
	return bound ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

// An allocation ends as near as its alignment allows to a page that cannot be touched, and another lies before it.
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
	if (!bound || bytes == 0) return invalid("an allocation of nothing, or with no context");
	std::lock_guard lock(memoryMutex);
	if (bytes > memory - allocated || setting("FAULT") == "memory") return CUDA_ERROR_OUT_OF_MEMORY;
	size_t inner = roundUp(bytes, page);
	char *start = static_cast<char *>(mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	if (start == MAP_FAILED || mprotect(start + page, inner, PROT_READ | PROT_WRITE) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
	memset(start + page, poison, inner);
	*address = CUdeviceptr(start + page + inner - roundUp(bytes, widestLoad));
	allocations[*address] = bytes;
	allocated += bytes;
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
	std::lock_guard lock(memoryMutex);
	auto found = allocations.find(address);
	if (found == allocations.end()) return invalid("freeing what was not allocated");
	size_t bytes = found->second, inner = roundUp(bytes, page);
	auto *data = reinterpret_cast<unsigned char *>(address), *end = data + roundUp(bytes, widestLoad);
	auto written = [](unsigned char byte) { return byte != poison; };
	if (std::any_of(end - inner, data, written) || std::any_of(data + bytes, end, written)) refuse(0, "a kernel wrote outside its buffer"), abort();
	munmap(end - inner - page, inner + 2 * page);
	allocated -= bytes;
	allocations.erase(found);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
	if (CUresult result = transfer(stream, to, bytes)) return result;
	return memcpy(reinterpret_cast<void *>(to), from, bytes), CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
	if (CUresult result = transfer(stream, from, bytes)) return result;
	return memcpy(to, reinterpret_cast<void *>(from), bytes), CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
	if (CUresult result = transfer(stream, to, bytes)) return result;
	return memset(reinterpret_cast<void *>(to), value, bytes), CUDA_SUCCESS;
}

// The image is the source. It stays in the folder of kernels, beside what it was compiled into.
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
	if (!bound) return CUDA_ERROR_INVALID_CONTEXT;
	std::string source = static_cast<const char *>(image);
	std::string stem = setting("KERNELS") + "/" + std::to_string(std::hash<std::string>()(source)), own = stem + "-" + std::to_string(gettid());
	if (access((stem + ".cu").c_str(), F_OK) != 0) {
		std::ofstream(own) << source;
		rename(own.c_str(), (stem + ".cu").c_str());
	}
	if (access((stem + ".so").c_str(), F_OK) != 0) {
		// A misaligned load faults on a GPU, and the other checks are for what C++ leaves undefined.
		std::string command = "g++ -std=c++17 -pipe -shared -fPIC -nostdlib -fvisibility=hidden -fno-exceptions -fno-strict-aliasing -w "
		                      "-fsanitize=alignment,bounds,shift-exponent,signed-integer-overflow,integer-divide-by-zero,float-cast-overflow "
		                      "-fsanitize-undefined-trap-on-error -include '" SOURCES "/device.h' -x c++ '" + stem + ".cu' -o '" + own + "'";
		if (system(command.c_str()) != 0) return CUDA_ERROR_INVALID_IMAGE;
		rename(own.c_str(), (stem + ".so").c_str());
	}
	*module = CUmodule(dlopen((stem + ".so").c_str(), RTLD_NOW));
	return *module ? CUDA_SUCCESS : CUresult(refuse(CUDA_ERROR_INVALID_IMAGE, dlerror()));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
	*function = CUfunction(dlsym(module, name));
	return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                        CUstream stream, void **parameters, void **extra) {
	constexpr size_t mostArgumentBytes = 4096;
	const Entry &entry = *reinterpret_cast<Entry *>(function);
	if (CUresult result = state(stream)) return result;
	if (setting("FAULT") == "launch") return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
	if (gx == 0 || gx >> 31 || bx == 0 || bx > entry.mostThreads) return invalid("the grid or block is out of range");
	if (gy * gz * by * bz != 1 || shared || parameters) return invalid("a kind of launch that it does not have");
	if (extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != CU_LAUNCH_PARAM_END) return invalid("extra is malformed");
	size_t bytes = *static_cast<size_t *>(extra[3]);
	if (bytes != entry.argumentBytes || bytes > mostArgumentBytes) return invalid("the arguments are not the size of the kernel's struct");
	std::lock_guard lock(launchMutex);
	const char *fault = runGrid(entry, extra[1], gx, bx, setting("ORDER") == "reversed");
	return fault ? invalid(fault) : CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned) { return *event = new CUevent_st{}, bound ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuEventRecord(CUevent event, CUstream stream) { return *event = {std::chrono::steady_clock::now(), true}, state(stream); }

CUresult cuEventSynchronize(CUevent) { return CUDA_SUCCESS; }

CUresult cuEventElapsedTime(float *milliseconds, CUevent first, CUevent second) {
	*milliseconds = std::chrono::duration<float, std::milli>(second->time - first->time).count();
	return first->recorded && second->recorded ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}
