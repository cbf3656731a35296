package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	_ "github.com/gradwire/gradwire/exec/cuda" // registers itself
)

// ErrDeviceName is the cause of the error for a name that no device could have.
var ErrDeviceName error = deviceNameError{}

type deviceNameError struct{}

func (deviceNameError) Error() string {
	forms := DeviceNames()
	return fmt.Sprintf("a device is %s or %s", strings.Join(forms[:len(forms)-1], ", "), forms[len(forms)-1])
}

// Frameworks lists the native framework and then the other registered ones, such as CUDA, whether or not they
// can be used here. exec.NewBackend makes a back end from one.
func Frameworks() (list []exec.Framework) {
	for prefix, framework := range exec.Frameworks() {
		if prefix == cpu.ID {
			list = slices.Insert(list, 0, framework)
		} else {
			list = append(list, framework)
		}
	}
	return list
}

// DeviceNames lists the forms of name that OpenDevice takes: "cpu", and for each other framework a pair like "cuda" and "cuda:N".
func DeviceNames() []string {
	forms := []string{cpu.ID}
	for prefix := range exec.Frameworks() {
		if prefix != cpu.ID {
			forms = append(forms, prefix, prefix+":N")
		}
	}
	return forms
}

// OpenDevice returns the device called "cpu", "cuda:N", or "cuda" for the first GPU, and likewise for any other framework.
// It never substitutes another: the error is an *exec.UnavailableError, an *exec.NoMatchError or ErrDeviceName.
func OpenDevice(name string) (exec.Device, error) {
	if name == cpu.ID {
		return cpu.New(0), nil
	}
	wanted, number, numbered := strings.Cut(name, ":")
	if !numbered {
		number = "0"
	}
	index, err := strconv.ParseUint(number, 10, 31)
	for prefix, framework := range exec.Frameworks() {
		if prefix == wanted && prefix != cpu.ID && err == nil {
			backend, err := exec.NewBackend(framework, exec.ByIndex(int(index)))
			if err != nil {
				return nil, err
			}
			return backend.Device(), nil
		}
	}
	return nil, fmt.Errorf("%w, not %q", ErrDeviceName, name)
}
