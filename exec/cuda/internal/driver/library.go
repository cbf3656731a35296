//go:build cuda

package driver

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/ebitengine/purego"
)

// librariesVariable lists folders to look in first, as PATH does.
const librariesVariable = "GRADWIRE_CUDA_LIBRARIES"

// folders lists where a library may be. The empty name stands for wherever the system's loader looks.
func folders() []string {
	list := append(filepath.SplitList(os.Getenv(librariesVariable)), "")
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"} {
		root := os.Getenv(variable)
		if !filepath.IsAbs(root) {
			continue
		}
		// PyTorch's wheels bring NVRTC and cuBLAS.
		wheels, _ := filepath.Glob(filepath.Join(root, "lib/python3*/site-packages/nvidia/*/lib"))
		list = append(append(list, filepath.Join(root, "lib64"), filepath.Join(root, "lib")), wheels...)
	}
	return append(list, "/usr/local/cuda/lib64", "/opt/cuda/lib64", "/usr/local/nvidia/lib64", "/usr/lib/wsl/lib")
}

// library is a shared library. It stays loaded.
type library struct {
	handle uintptr
	// missing names a function that was asked for and is not there.
	missing string
}

// openLibrary returns nil if it finds no such file. Files beside it that match
// companions are loaded first, since a wheel's libraries cannot always find each other.
func openLibrary(file, companions string) *library {
	for _, folder := range folders() {
		path := filepath.Join(folder, file)
		if folder != "" {
			if _, err := os.Stat(path); err != nil {
				continue
			}
			beside, _ := filepath.Glob(filepath.Join(folder, companions))
			for _, companion := range beside {
				_, _ = purego.Dlopen(companion, purego.RTLD_LAZY|purego.RTLD_LOCAL) // what matters is whether the library itself works
			}
		}
		if handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL); err == nil {
			return &library{handle: handle}
		}
	}
	return nil
}

// openToolkit returns the newest release of a library that suits the driver and the GPU, or nil.
func openToolkit(name, companion string, driverVersion int, gpu GPU) *library {
	const oldestFor13 = 75
	for release := min(driverVersion/1000, 13); release >= oldestRelease; release-- {
		if release == 13 && gpu.Capability < oldestFor13 {
			continue
		}
		if l := openLibrary(fmt.Sprintf("%s.so.%d", name, release), fmt.Sprintf("%s.so.%d*", companion, release)); l != nil {
			return l
		}
	}
	return nil
}

func (l *library) address(name string) uintptr {
	address, err := purego.Dlsym(l.handle, name)
	if err != nil {
		l.missing = name
	}
	return address
}

// bind makes the function that target points to call the library's.
func bind[Func any](l *library, name string, target *Func) {
	if address := l.address(name); address != 0 {
		purego.RegisterFunc(target, address)
	}
}

// handleOf returns the pointer that a handle of package cu wraps and does not export.
func handleOf[Handle any](handle Handle) uintptr { return *(*uintptr)(unsafe.Pointer(&handle)) }
