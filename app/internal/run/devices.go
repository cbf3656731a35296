package run

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

// DeviceChoice is a line of a list of devices. Open may be slow, and says why if there is no device to be had.
type DeviceChoice struct {
	Name string
	Open func() (exec.Device, error)
}

// Ready returns the choice of a device that is open.
func Ready(device exec.Device) DeviceChoice {
	return DeviceChoice{device.Name(), func() (exec.Device, error) { return device, nil }}
}

// CPUChoices has the CPU with all its threads, and with fewer.
func CPUChoices() (choices []DeviceChoice) {
	for threads := runtime.GOMAXPROCS(0); threads >= 1; threads /= 2 {
		choices = append(choices, Ready(cpu.New(threads)))
	}
	return choices
}

// ChoicesOf gives a framework that cannot be used one choice, which says why. Choosing that tries again.
func ChoicesOf(framework exec.Framework) (choices []DeviceChoice) {
	opener := func(index int) func() (exec.Device, error) {
		return func() (exec.Device, error) {
			backend, err := exec.NewBackend(framework, exec.ByIndex(index))
			if err != nil {
				return nil, err
			}
			return backend.Device(), nil
		}
	}
	hardware, err := framework.Hardware()
	if err != nil {
		reason := err.Error()
		if why, ok := errors.AsType[*exec.UnavailableError](err); ok {
			reason = why.Reason
		}
		return []DeviceChoice{{fmt.Sprintf("No %s: %s…", framework.Name(), reason), opener(0)}}
	}
	for i, h := range hardware {
		choices = append(choices, DeviceChoice{fmt.Sprintf("%s %d · %s", framework.Name(), i, h.Name), opener(i)})
	}
	return choices
}

// UsableDevices has the devices that a run can be compared with.
func UsableDevices() []DeviceChoice {
	choices := CPUChoices()
	for _, framework := range engine.Frameworks()[1:] {
		if _, err := framework.Hardware(); err == nil {
			choices = append(choices, ChoicesOf(framework)...)
		}
	}
	return choices
}

func openDevice(name string) (exec.Device, error) {
	choices := UsableDevices()
	if i := slices.IndexFunc(choices, func(choice DeviceChoice) bool { return choice.Name == name }); i >= 0 {
		return choices[i].Open()
	}
	return nil, fmt.Errorf("there is no device %q", name)
}
