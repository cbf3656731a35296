package cpu

import (
	"runtime"
	"strings"

	processor "github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/registry"
)

// Framework is the native framework, whose one piece of hardware is the host's processors.
type Framework struct {
	// Threads is how many the device uses, or 0 for one on every core.
	Threads int
}

// ID is the name of that hardware.
const ID = "cpu"

func init() { registry.Must(exec.RegisterFramework(ID, func() exec.Framework { return Framework{} })) }

// Name implements exec.Framework.
func (Framework) Name() string { return "native" }

// Hardware implements exec.Framework. Where the system will not tell, the name is the architecture and the memory is 0.
func (Framework) Hardware() ([]exec.Hardware, error) {
	h := exec.Hardware{ID: ID, Kind: exec.CPU, Name: runtime.GOARCH, ComputeUnits: runtime.GOMAXPROCS(0)}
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
	if hardware.ID != ID {
		own, _ := f.Hardware()
		return nil, &exec.NoMatchError{Framework: f.Name(), Wanted: "called " + hardware.ID, Among: own}
	}
	return New(f.Threads), nil
}
