package app

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/feature/devices"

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
	framework := &pretendGPUs{&exec.UnavailableError{Framework: "CUDA", Reason: "there is no driver", Remedy: "Install one."}}
	list, before := widgetsIn[*ui.Select](devices.WithFrameworks(r.tab, []exec.Framework{framework}).Trailing)[0], r.run.Device()
	r.settle()
	entries := *private[[]string](list, "options")
	entry := entries[len(entries)-1]
	if !strings.Contains(entry, "there is no driver") {
		t.Fatalf("the last entry is %q", entry)
	}

	list.OnChanged(entry)
	r.settle()
	if r.run.Device() != before || list.Selected() != before.Name() || !ui.ModalOpen(r.window.Canvas()) {
		t.Errorf("after a refusal the device is %q, and the list shows %q", r.run.Device().Name(), list.Selected())
	}
	r.closeDialogs()

	framework.err = nil
	list.OnChanged(entry)
	if list.Selected() != before.Name() {
		t.Errorf("the list shows %q before it is open", list.Selected())
	}
	r.settle()
	if want := (pretendGPU{}).Name(); r.run.Device().Name() != want || list.Selected() != want {
		t.Errorf("the device is %q, and the list shows %q", r.run.Device().Name(), list.Selected())
	}
}
