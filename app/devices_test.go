package app

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

// pretendGPUs is a framework whose devices are the CPU under another name.
type pretendGPUs struct{ err error }

type pretendGPU struct{ exec.Device }

func (pretendGPU) Name() string { return "CUDA 0 · Card · no cuBLAS" }

func (*pretendGPUs) Name() string { return "CUDA" }

func (p *pretendGPUs) Hardware() ([]exec.Hardware, error) {
	return []exec.Hardware{{ID: "cuda:0", Name: "Card"}}, p.err
}

func (*pretendGPUs) Open(exec.Hardware) (exec.Device, error) { return pretendGPU{cpu.New(1)}, nil }

func TestChoosingADevice(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "constant", "value": 2}], "outputs": ["x"]`)
	d, before := newDevices(r.editor), r.device
	framework := &pretendGPUs{&exec.UnavailableError{Framework: "CUDA", Reason: "there is no driver", Remedy: "Install one."}}
	d.probe(framework)
	r.settle()
	entry := d.entries[len(d.entries)-1].name
	if !strings.Contains(entry, "there is no driver") {
		t.Fatalf("the last entry is %q", entry)
	}

	d.list.OnChanged(entry)
	r.settle()
	if r.device != before || d.list.Selected() != before.Name() || !ui.ModalOpen(r.window.Canvas()) {
		t.Errorf("after a refusal the device is %q, and the list shows %q", r.device.Name(), d.list.Selected())
	}
	r.closeDialogs()

	framework.err = nil
	d.list.OnChanged(entry)
	if d.list.Selected() != before.Name() {
		t.Errorf("the list shows %q before it is open", d.list.Selected())
	}
	r.settle()
	if want := (pretendGPU{}).Name(); r.device.Name() != want || d.list.Selected() != want {
		t.Errorf("the device is %q, and the list shows %q", r.device.Name(), d.list.Selected())
	}
}
