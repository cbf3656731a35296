package app

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

// deviceEntry is a line of the toolbar's list of devices. open may be slow, and says why if there is no device to be had.
type deviceEntry struct {
	name string
	open func() (exec.Device, error)
}

// devices is the toolbar's list of where to run.
type devices struct {
	e       *editor
	list    *ui.Select
	entries []deviceEntry
	// inUse names the entry that the editor's device came from.
	inUse string
	// wanted is the entry chosen last, which may still be opening.
	wanted int
}

func deviceChooser(e *editor) fyne.CanvasObject {
	d := newDevices(e)
	// A long entry must not widen the toolbar.
	holder := container.NewGridWrap(d.list.MinSize(), d.list)
	for _, framework := range engine.Frameworks()[1:] {
		d.probe(framework)
	}
	return container.NewCenter(holder)
}

func newDevices(e *editor) *devices {
	d := &devices{e: e, inUse: e.device.Name()}
	d.list = ui.NewSelect(nil, d.inUse, d.choose)
	ready := []exec.Device{e.device}
	for threads := runtime.GOMAXPROCS(0); threads >= 1; threads /= 2 {
		ready = append(ready, cpu.New(threads))
	}
	for _, device := range ready {
		d.add(deviceEntry{device.Name(), func() (exec.Device, error) { return device, nil }})
	}
	return d
}

func (d *devices) probe(framework exec.Framework) {
	d.e.Background(func() func() {
		entries := entriesOf(framework)
		return func() { d.add(entries...) }
	})
}

// entriesOf gives a framework that cannot be used one entry, which says why. Choosing that tries again.
func entriesOf(framework exec.Framework) (entries []deviceEntry) {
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
		return []deviceEntry{{fmt.Sprintf("No %s: %s…", framework.Name(), reason), opener(0)}}
	}
	for i, h := range hardware {
		entries = append(entries, deviceEntry{fmt.Sprintf("%s %d · %s", framework.Name(), i, h.Name), opener(i)})
	}
	return entries
}

func (d *devices) find(name string) int {
	return slices.IndexFunc(d.entries, func(entry deviceEntry) bool { return entry.name == name })
}

func (d *devices) add(entries ...deviceEntry) {
	for _, entry := range entries {
		if d.find(entry.name) < 0 {
			d.entries = append(d.entries, entry)
		}
	}
	d.show()
}

// show has the list name the device in use, so that it never claims one that is not.
func (d *devices) show() {
	names := make([]string, len(d.entries))
	for i, entry := range d.entries {
		names[i] = entry.name
	}
	d.list.SetOptions(names, d.inUse)
}

func (d *devices) choose(name string) {
	index := d.find(name)
	open := d.entries[index].open
	d.show()
	d.wanted = index
	d.e.Tell("Opening the device…")
	d.e.Background(func() func() {
		device, err := open()
		return func() {
			if d.wanted == index {
				d.opened(index, device, err)
			}
		}
	})
}

func (d *devices) opened(index int, device exec.Device, err error) {
	if err != nil {
		d.e.Tell("Still running on %s", d.inUse)
		d.e.Alert("That device cannot be used", err.Error())
		return
	}
	// The device's own name also says if cuBLAS is missing.
	d.entries[index].name, d.inUse, d.e.device = device.Name(), device.Name(), device
	d.show()
	d.e.forgetRun()
	d.e.Refresh()
	d.e.Tell("Running on %s", d.inUse)
}
