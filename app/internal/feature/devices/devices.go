// Package devices is the toolbar's list of where to run.
package devices

import (
	"slices"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
)

type devices struct {
	host.Host
	list    *ui.Select
	entries []run.DeviceChoice
	// inUse names the entry that the run's device came from.
	inUse string
	// wanted is the entry chosen last, which may still be opening.
	wanted int
}

// New gives the list.
func New(h host.Host) host.Feature { return WithFrameworks(h, engine.Frameworks()[1:]) }

// WithFrameworks gives a list of the CPU and the devices of some other frameworks.
func WithFrameworks(h host.Host, frameworks []exec.Framework) host.Feature {
	d := newDevices(h)
	// A long entry must not widen the toolbar.
	holder := container.NewGridWrap(d.list.MinSize(), d.list)
	for _, framework := range frameworks {
		d.probe(framework)
	}
	return host.Feature{Trailing: container.NewCenter(holder)}
}

func newDevices(h host.Host) *devices {
	d := &devices{Host: h, inUse: h.Run().Device().Name()}
	d.list = ui.NewSelect(nil, d.inUse, d.choose)
	d.add(append([]run.DeviceChoice{run.Ready(h.Run().Device())}, run.CPUChoices()...)...)
	return d
}

func (d *devices) probe(framework exec.Framework) {
	d.Background(func() func() {
		entries := run.ChoicesOf(framework)
		return func() { d.add(entries...) }
	})
}

func (d *devices) find(name string) int {
	return slices.IndexFunc(d.entries, func(entry run.DeviceChoice) bool { return entry.Name == name })
}

func (d *devices) add(entries ...run.DeviceChoice) {
	for _, entry := range entries {
		if d.find(entry.Name) < 0 {
			d.entries = append(d.entries, entry)
		}
	}
	d.show()
}

// show has the list name the device in use, so that it never claims one that is not.
func (d *devices) show() {
	names := make([]string, len(d.entries))
	for i, entry := range d.entries {
		names[i] = entry.Name
	}
	d.list.SetOptions(names, d.inUse)
}

func (d *devices) choose(name string) {
	index := d.find(name)
	open := d.entries[index].Open
	d.show()
	d.wanted = index
	d.Tell("Opening the device…")
	d.Background(func() func() {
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
		d.Tell("Still running on %s", d.inUse)
		d.Alert("That device cannot be used", err.Error())
		return
	}
	// The device's own name also says if cuBLAS is missing.
	d.entries[index].Name, d.inUse = device.Name(), device.Name()
	d.show()
	d.Run().SetDevice(device)
	d.Tell("Running on %s", d.inUse)
}
