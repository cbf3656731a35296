// Package cuda is the back end for NVIDIA GPUs.
//
// It reaches a GPU only in a program built with the tag cuda, as `make cuda` does. Kernels are the
// CUDA C in the folder kernels, compiled by NVRTC when first needed and cached on disk.
//
// A device has one arena and one stream, so memory can be used again as soon as the launches that need it have
// been queued. It waits for the GPU only to read a value, or to check indices or divisors that the GPU computed.
// No kernel has a float atomic, and how work is cut up follows from shapes alone, so runs repeat exactly.
package cuda

import (
	"fmt"
	"os"
	"sync"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
	"github.com/gradwire/gradwire/internal/base/registry"
)

// Built says whether this program was built with the tag cuda.
const Built = driver.Built

// Framework reaches NVIDIA GPUs.
type Framework struct {
	// TF32 lets cuBLAS round the inputs of float32 products and convolutions to 11 bits, for speed.
	// In the registered framework, GRADWIRE_TF32=1 in the environment sets it.
	TF32 bool
}

const prefix = "cuda"

func init() {
	registry.Must(exec.RegisterFramework(prefix, func() exec.Framework { return Framework{TF32: os.Getenv("GRADWIRE_TF32") == "1"} }))
}

// Name implements exec.Framework.
func (Framework) Name() string { return "CUDA" }

// Hardware implements exec.Framework. It starts the driver, which can take a second.
func (Framework) Hardware() ([]exec.Hardware, error) {
	gpus, err := driver.GPUs()
	return describe(gpus), err
}

func describe(gpus []driver.GPU) (list []exec.Hardware) {
	for _, gpu := range gpus {
		list = append(list, exec.Hardware{
			ID: fmt.Sprint(prefix+":", gpu.Ordinal), Kind: exec.GPU, Name: gpu.Name, ComputeUnits: gpu.Multiprocessors, Memory: gpu.Memory,
		})
	}
	return list
}

// Open implements exec.Framework. Opening one GPU twice in the same way gives the same device.
func (f Framework) Open(hardware exec.Hardware) (exec.Device, error) {
	gpus, err := driver.GPUs()
	if err != nil {
		return nil, err
	}
	list := describe(gpus)
	for i, h := range list {
		if h.ID == hardware.ID {
			return shared(settings{gpu: gpus[i], tf32: f.TF32, careful: os.Getenv("GRADWIRE_CUDA_DEBUG") == "1"})
		}
	}
	return nil, &exec.NoMatchError{Framework: f.Name(), Wanted: "called " + hardware.ID, Among: list}
}

var opened = struct {
	sync.Mutex
	devices map[settings]*device
}{devices: map[settings]*device{}}

func shared(s settings) (exec.Device, error) {
	opened.Lock()
	defer opened.Unlock()
	if opened.devices[s] == nil {
		context, compiler, err := driver.Open(s.gpu, s.tf32)
		if err != nil {
			return nil, err
		}
		opened.devices[s] = newDevice(s, context, compiler)
	}
	return opened.devices[s], nil
}
