package app

import (
	"runtime"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

func deviceChooser(e *editor) fyne.CanvasObject {
	devices, names := []exec.Device{e.device}, []string{e.device.Name()}
	for threads := runtime.GOMAXPROCS(0); threads >= 1; threads /= 2 {
		if device := cpu.New(threads); !slices.Contains(names, device.Name()) {
			devices, names = append(devices, device), append(names, device.Name())
		}
	}
	return ui.NewSelect(names, names[0], func(name string) {
		e.device = devices[slices.Index(names, name)]
		e.forgetRun()
		e.refresh()
	})
}
