// NVRTC, whose image is the source itself. Each function is defined against its declaration in nvrtc.h.

#include <nvrtc.h>

#include <cstring>
#include <string>

struct _nvrtcProgram {
	std::string source;
};

// No real NVRTC has this version, so none shares the stand-in's entries in the cache.
nvrtcResult nvrtcVersion(int *major, int *minor) { return *major = 0, *minor = 0, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return *count = 1, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetSupportedArchs(int *targets) { return *targets = 90, NVRTC_SUCCESS; }

const char *nvrtcGetErrorString(nvrtcResult) { return "the stand-in refused"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int, const char *const *, const char *const *) {
	return *program = new _nvrtcProgram{source}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return delete *program, NVRTC_SUCCESS; }

nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char *const *) { return NVRTC_SUCCESS; }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) { return *size = program->source.size() + 1, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image) { return strcpy(image, program->source.c_str()), NVRTC_SUCCESS; }

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t *size) { return *size = 1, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char *log) { return *log = 0, NVRTC_SUCCESS; }
