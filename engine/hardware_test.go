package engine_test

import (
	"errors"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
)

// mixed is a framework of two kinds of hardware.
type mixed struct{}

func (mixed) Name() string { return "mixed" }

func (mixed) Hardware() ([]exec.Hardware, error) {
	return []exec.Hardware{{ID: "a", Kind: exec.CPU}, {ID: "b", Kind: exec.GPU, Memory: 1}, {ID: "c", Kind: exec.GPU, Memory: 2}}, nil
}

func (mixed) Open(exec.Hardware) (exec.Device, error) { return cpu.New(1), nil }

func TestABackendActivatesWithinItsSelection(t *testing.T) {
	backend, err := exec.NewBackend(mixed{}, exec.ByKind(exec.GPU))
	testgraph.Must(t, err)
	if len(backend.Hardware()) != 2 || backend.Active().ID != "b" || backend.Device() == nil {
		t.Fatalf("it has %v, and %v is active", backend.Hardware(), backend.Active())
	}
	for _, c := range []struct {
		selector exec.Selector
		active   string
		matches  bool
	}{
		{exec.ByIndex(1), "c", true}, {exec.ByIndex(2), "c", false}, {exec.ByIndex(-1), "c", false}, {exec.ByKind(exec.CPU), "c", false},
		{exec.ByKind(exec.GPU), "b", true}, {exec.Where(func(h exec.Hardware) bool { return h.Memory > 1 }), "c", true},
	} {
		err := backend.Activate(c.selector)
		if _, noMatch := errors.AsType[*exec.NoMatchError](err); noMatch == c.matches || backend.Active().ID != c.active {
			t.Errorf("%s is active, want %s; the error is %v", backend.Active().ID, c.active, err)
		}
	}
}

func TestTheNativeFrameworkHasOnlyTheCPU(t *testing.T) {
	native := engine.Frameworks()[0]
	backend, err := exec.NewBackend(native, exec.Selector{})
	testgraph.Must(t, err)
	if h := backend.Active(); h.ID != "cpu" || h.Kind != exec.CPU || h.Name == "" || h.ComputeUnits < 1 || h.Memory < 1 {
		t.Errorf("it is %+v", h)
	}
	_, err = exec.NewBackend(native, exec.ByKind(exec.GPU))
	testgraph.WantError(t, err, "there is no native device of kind gpu, only cpu (")
}

func TestOpeningADeviceByName(t *testing.T) {
	for _, name := range []string{"", "tpu", "cuda:", "cuda:-1", "cuda:+1", "cuda:1x", "cpu:0", "cuda:99999999999999999999"} {
		if _, err := engine.OpenDevice(name); !errors.Is(err, engine.ErrDeviceName) {
			t.Errorf("%q gives %v", name, err)
		}
	}
	if !cuda.Built {
		_, err := engine.OpenDevice("cuda:1")
		testgraph.WantError(t, err, "CUDA cannot be used", "built without it", "make cuda")
	}
}

type pretendFramework struct{ cpu.Framework }

func TestARegisteredFrameworkOpensByName(t *testing.T) {
	_ = exec.RegisterFramework("pretend", func() exec.Framework { return pretendFramework{} }) // an earlier pass may have done so
	if device, err := engine.OpenDevice("pretend:0"); err != nil || device == nil {
		t.Errorf("it gives %v and %v", device, err)
	}
	_, err := engine.OpenDevice("tpu")
	testgraph.WantError(t, err, `a device is cpu, cuda, cuda:N, pretend or pretend:N, not "tpu"`)
}
