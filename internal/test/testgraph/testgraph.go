// Package testgraph helps tests build graphs, run them and compare what they give.
package testgraph

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Try compiles values and runs them once.
func Try(t testing.TB, options engine.Options, feeds engine.Feeds, values ...ops.Value) ([]*tensor.Tensor, error) {
	program, err := engine.Compile(options, values...)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Run(t.Context(), feeds)
}

// Run computes values, and fails unless the optimised and plain plans agree.
func Run(t testing.TB, feeds engine.Feeds, values ...ops.Value) []*tensor.Tensor {
	t.Helper()
	optimised, err := Try(t, engine.Options{}, feeds, values...)
	Must(t, err)
	plain, err := Try(t, engine.Options{Plain: true}, feeds, values...)
	Must(t, err)
	for i, v := range values {
		if err := Near(optimised[i], plain[i]); err != nil {
			t.Fatalf("%v differs when optimised: %v", v.Node(), err)
		}
	}
	return optimised
}

// Start returns a machine that is stopped before its first node, and is closed when the test ends.
func Start(t testing.TB, device exec.Device, options exec.Options) *exec.Machine {
	t.Helper()
	plan, err := exec.Compile(device, options)
	Must(t, err)
	machine := exec.NewMachine(plan)
	t.Cleanup(machine.Close)
	Must(t, machine.Start(exec.Run{Feeds: options.Feeds}))
	return machine
}

// Read returns a value that a machine must have computed.
func Read(t testing.TB, machine *exec.Machine, v ops.Value) *tensor.Tensor {
	t.Helper()
	value, err := machine.Value(v)
	Must(t, err)
	return value
}

// Gradients is grad.Of for a graph that must have them.
func Gradients(t testing.TB, objective ops.Value, wrt ...ops.Value) []ops.Value {
	t.Helper()
	gradients, err := grad.Of(objective, wrt...)
	Must(t, err)
	return gradients
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails unless err mentions every one of parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there is no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error %q lacks %q", err, part)
		}
	}
}

// Want fails unless got is Near the given elements, whatever its shape.
func Want(t testing.TB, got *tensor.Tensor, elements ...float64) {
	t.Helper()
	want, err := tensor.New(elements, got.Shape()...)
	if err == nil {
		err = Near(got, want)
	}
	if err != nil {
		t.Errorf("got %v: %v", got, err)
	}
}

// Identical reports whether two tensors have the same type and bits.
func Identical(a, b *tensor.Tensor) bool {
	return a.DType() == b.DType() && a.Shape().Equal(b.Shape()) && bytes.Equal(a.Bytes(), b.Bytes())
}

// Near says where got is further from want than 1e-5 plus 1e-4 of the value. Integers must be equal.
func Near(got, want *tensor.Tensor) error { return within(got, want, 1e-5, 1e-4) }

func within(got, want *tensor.Tensor, absolute, relative float64) error {
	if !got.Shape().Equal(want.Shape()) {
		return fmt.Errorf("the shape is %v, want %v", got.Shape(), want.Shape())
	}
	for i := range got.Len() {
		a, b := got.Float(i), want.Float(i)
		same := a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(b, 0) && math.Abs(a-b) <= absolute+relative*math.Abs(b)
		if !got.DType().IsFloat() {
			same = a == b && got.Int(i) == want.Int(i)
		}
		if !same {
			return fmt.Errorf("element %v is %s, want %s", got.Shape().Index(i), got.Text(i), want.Text(i))
		}
	}
	return nil
}

// Noise returns floats from -1 to 1.
func Noise(random *rand.Rand, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := tensor.Zeros(tensor.Float64, shape...)
	for i := range t.Len() {
		tensor.Data[float64](t)[i] = 2*random.Float64() - 1
	}
	return tensor.Must(t.Convert(dtype))
}

// Reopen returns doc as it is after being saved and read.
func Reopen(t testing.TB, doc *model.Document) *model.Document {
	t.Helper()
	reopened, err := model.Decode(doc.Encode(), "")
	Must(t, err)
	return reopened
}

// Find returns the values that IDs mean in a document that must have no problems.
func Find(t testing.TB, checked *model.Checked, ids ...string) []ops.Value {
	t.Helper()
	for _, problem := range checked.Problems {
		t.Fatal(problem)
	}
	values := make([]ops.Value, len(ids))
	for i, id := range ids {
		target, err := checked.Find(id)
		Must(t, err)
		values[i], err = target.Value()
		Must(t, err)
	}
	return values
}
