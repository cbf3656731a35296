package cpu

import (
	"runtime"
	"strings"

	processor "github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/gradwire/gradwire/exec"
)

// Framework is the native framework, whose one piece of hardware is the host's processors.
type Framework struct {
	// Threads is how many the device uses, or 0 for one on every core.
	Threads int
}

const hardwareID = "cpu"

// Name implements exec.Framework.
func (Framework) Name() string { return "native" }

// Hardware implements exec.Framework. Where the system will not tell, the name is the architecture and the memory is 0.
func (Framework) Hardware() ([]exec.Hardware, error) {
	h := exec.Hardware{ID: hardwareID, Kind: exec.CPU, Name: runtime.GOARCH, ComputeUnits: runtime.GOMAXPROCS(0)}
	if found, err := processor.Info(); err == nil && len(found) > 0 && found[0].ModelName != "" {
		h.Name = strings.TrimSpace(found[0].ModelName)
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		h.Memory = int64(memory.Total)
	}
	return []exec.Hardware{h}, nil
}

// Open implements exec.Framework.
func (f Framework) Open(hardware exec.Hardware) (exec.Device, error) {
	if hardware.ID != hardwareID {
		own, _ := f.Hardware()
		return nil, &exec.NoMatchError{Framework: f.Name(), Wanted: "called " + hardware.ID, Among: own}
	}
	return New(f.Threads), nil
}
