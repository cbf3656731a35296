package live

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var judgePanics atomic.Bool

func TestAPanicInAnOpDoesNotEndTheProgram(t *testing.T) {
	if !ops.Registered("brittle") {
		testgraph.Must(t, ops.Register(ops.Def{Name: "brittle", Inputs: []ops.Port{{Name: "x"}},
			Judge: func(c *ops.Call) ([]ops.Type, error) {
				if judgePanics.Load() {
					panic("the judge snapped")
				}
				return []ops.Type{c.Inputs[0].Type}, nil
			}}))
		testgraph.Must(t, cpu.Register("brittle", func(*ops.Call, uint64, []*tensor.Tensor, []*tensor.Tensor) error {
			panic("the kernel snapped")
		}))
	}
	v, checked := New(Options{Patience: time.Hour}), parse(t, `x = weight = [1, 3]; bad = brittle x; good = neg x`)
	settle(v, checked)
	_, err := v.Value(checked.Top.Resolve("bad"), 0)
	doctest.ExpectError(t, err, "the kernel snapped")
	if _, err := v.Value(checked.Top.Resolve("good"), 0); err != nil {
		t.Error(err)
	}

	judgePanics.Store(true)
	defer judgePanics.Store(false)
	if status := settle(New(Options{Patience: time.Hour}), checked); !strings.Contains(status.Off, "the judge snapped") {
		t.Error(status)
	}
}
