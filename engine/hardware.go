package engine

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/cuda"
)

// ErrDeviceName is the cause of the error for a name that no device could have.
var ErrDeviceName = errors.New("a device is cpu, cuda or cuda:N")

// Frameworks lists the native framework and CUDA, whether or not CUDA can be used here.
// exec.NewBackend makes a back end from one. GRADWIRE_TF32=1 in the environment sets cuda.Framework.TF32.
func Frameworks() []exec.Framework { return []exec.Framework{cpu.Framework{}, cudaFramework()} }

func cudaFramework() exec.Framework { return cuda.Framework{TF32: os.Getenv("GRADWIRE_TF32") == "1"} }

// OpenDevice returns the device called "cpu", "cuda:N", or "cuda" for the first GPU. It never
// substitutes another: the error is an *exec.UnavailableError, an *exec.NoMatchError or ErrDeviceName.
func OpenDevice(name string) (exec.Device, error) {
	if name == "cpu" {
		return cpu.New(0), nil
	}
	framework, number, numbered := strings.Cut(name, ":")
	if !numbered {
		number = "0"
	}
	index, err := strconv.ParseUint(number, 10, 31)
	if framework != "cuda" || err != nil {
		return nil, fmt.Errorf("%w, not %q", ErrDeviceName, name)
	}
	backend, err := exec.NewBackend(cudaFramework(), exec.ByIndex(int(index)))
	if err != nil {
		return nil, err
	}
	return backend.Device(), nil
}
