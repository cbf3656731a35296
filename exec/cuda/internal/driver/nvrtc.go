//go:build cuda

package driver

import (
	"bytes"
	"fmt"
	"runtime"
)

const installNVRTC = "Install the CUDA Toolkit or the package cuda-nvrtc, of release 12 or 13 and no newer than the driver, " +
	"and if need be name its folder in " + librariesVariable + "."

// nvrtc has the functions of nvrtc.h. Each returns 0 for success.
type nvrtc struct {
	create          func(program *uintptr, source, name string, headerCount int32, headers, headerNames uintptr) int32
	compile         func(program uintptr, optionCount int32, options **byte) int32
	destroy         func(program *uintptr) int32
	describe        func(result int32) string
	log, image      output
	options         []string
	release, update int32
}

// output is a pair of functions that fetch something from a program.
type output struct {
	size func(program uintptr, size *uint64) int32
	get  func(program uintptr, into *byte) int32
}

func (o *output) bind(l *library, what string) {
	bind(l, "nvrtcGet"+what+"Size", &o.size)
	bind(l, "nvrtcGet"+what, &o.get)
}

func (o *output) of(program uintptr) (data []byte, result int32) {
	var size uint64
	if result = o.size(program, &size); result != 0 || size == 0 {
		return nil, result
	}
	data = make([]byte, size)
	return data, o.get(program, &data[0])
}

// NewCompiler finds NVRTC. It needs no driver, only its version, as in 13000.
func NewCompiler(driverVersion int, gpu GPU) (Compiler, error) {
	l := openToolkit("libnvrtc", "libnvrtc-builtins", driverVersion, gpu)
	if l == nil {
		return nil, unavailable("there is no NVRTC, NVIDIA's compiler library (libnvrtc.so), that suits this driver and GPU", installNVRTC)
	}
	n := &nvrtc{}
	var version func(release, update *int32) int32
	var countTargets, listTargets func(into *int32) int32
	bind(l, "nvrtcVersion", &version)
	bind(l, "nvrtcGetNumSupportedArchs", &countTargets)
	bind(l, "nvrtcGetSupportedArchs", &listTargets)
	bind(l, "nvrtcCreateProgram", &n.create)
	bind(l, "nvrtcCompileProgram", &n.compile)
	bind(l, "nvrtcDestroyProgram", &n.destroy)
	bind(l, "nvrtcGetErrorString", &n.describe)
	n.log.bind(l, "ProgramLog")
	var count int32
	if l.missing != "" || version(&n.release, &n.update) != 0 || countTargets(&count) != 0 || count == 0 {
		return nil, unavailable("the NVRTC that was found does not work", installNVRTC)
	}
	targets, nearest := make([]int32, count), 0
	listTargets(&targets[0])
	for _, target := range targets {
		if int(target) <= gpu.Capability {
			nearest = max(nearest, int(target))
		}
	}
	// For a GPU newer than NVRTC, the driver finishes the job from PTX.
	kind, image := "sm", "CUBIN"
	switch {
	case nearest == 0:
		return nil, unavailable(fmt.Sprintf("%s is too old for NVRTC %d.%d", gpu.Name, n.release, n.update), "Use a newer GPU.")
	case nearest < gpu.Capability:
		kind, image = "compute", "PTX"
	}
	n.image.bind(l, image)
	// With no contraction into FMA, a fused chain rounds as its nodes do one at a time.
	n.options = []string{fmt.Sprintf("--gpu-architecture=%s_%d", kind, nearest), "--std=c++17", "--fmad=false"}
	return n, nil
}

func (n *nvrtc) Identity() string {
	return fmt.Sprintf("NVRTC %d.%d %v", n.release, n.update, n.options)
}

func (n *nvrtc) Compile(source string) ([]byte, error) {
	var program uintptr
	if result := n.create(&program, source, "kernel.cu", 0, 0, 0); result != 0 {
		return nil, fmt.Errorf("NVRTC failed: %s", n.describe(result))
	}
	defer n.destroy(&program)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	options := make([]*byte, len(n.options))
	for i, option := range n.options {
		options[i] = &append([]byte(option), 0)[0]
		pinner.Pin(options[i])
	}
	pinner.Pin(&options[0])
	result := n.compile(program, int32(len(options)), &options[0])
	var image []byte
	if result == 0 {
		image, result = n.image.of(program)
	}
	if result != 0 {
		log, _ := n.log.of(program)
		return nil, fmt.Errorf("NVRTC failed: %s\n%s", n.describe(result), bytes.TrimRight(log, "\x00\n"))
	}
	return image, nil
}
