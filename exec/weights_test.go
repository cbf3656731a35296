package exec_test

import (
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// uploading counts uploads, and copies each as a GPU would.
type uploading struct {
	*watched
	uploads int
}

func (u *uploading) Upload(t *tensor.Tensor) (exec.Buffer, error) {
	u.uploads++
	return u.watched.Upload(t.Clone())
}

func rerun(t *testing.T, machine *exec.Machine, feeds exec.Feeds) {
	t.Helper()
	testgraph.Must(t, machine.Start(exec.Run{Feeds: feeds}))
	testgraph.Must(t, machine.Finish(t.Context()))
}

func TestWeightsMoveAndFoldOnlyWhenTheyHaveChanged(t *testing.T) {
	for _, plain := range []bool{false, true} {
		g, stored := ops.NewGraph(), tensor.Vector(1.0, 4)
		x := g.Input("x", tensor.Float64, 2)
		y := g.Variable("w", stored).Sqrt().Mul(x)
		device, feeds := &uploading{watched: newWatched()}, exec.Feeds{x: tensor.Vector(10.0, 100)}
		machine := testgraph.Start(t, device, exec.Options{Keep: values{y}, Feeds: feeds, Plain: plain})
		rerun(t, machine, feeds)

		device.uploads, device.launches = 0, 0
		rerun(t, machine, feeds)
		if want := map[bool]int{false: 1, true: 2}[plain]; device.uploads != 1 || device.launches != want {
			t.Errorf("plain %v: a later run made %d uploads and %d launches, not 1 and %d", plain, device.uploads, device.launches, want)
		}
		testgraph.Want(t, testgraph.Read(t, machine, y), 10, 200)

		tensor.Data[float64](stored)[0] = 9
		stored.Changed()
		rerun(t, machine, feeds)
		testgraph.Want(t, testgraph.Read(t, machine, y), 30, 200)
	}
}

func TestUpdatesStayOnTheDeviceUntilTheyAreStored(t *testing.T) {
	g, a, b, last := ops.NewGraph(), tensor.Scalar(0.0), tensor.Scalar(1.0), tensor.Scalar(0.0)
	x, va, vb := g.Input("x", tensor.Float64), g.Variable("a", a), g.Variable("b", b)
	device, feeds := &uploading{watched: newWatched()}, exec.Feeds{x: tensor.Scalar(1.0)}
	machine := testgraph.Start(t, device, exec.Options{Feeds: feeds, Updates: []exec.Update{
		{Variable: va, Next: vb}, {Variable: vb, Next: va.Mul(x).Add(vb)}, {Variable: g.Variable("last", last), Next: x},
	}})
	testgraph.WantError(t, machine.Commit(), "before the run has ended")
	for range 10 {
		rerun(t, machine, feeds)
		testgraph.Must(t, machine.Commit())
	}
	rerun(t, machine, feeds) // not committed
	testgraph.Want(t, b, 1)
	if device.uploads != 2+11 {
		t.Errorf("there were %d uploads for two weights and 11 feeds", device.uploads)
	}
	testgraph.Must(t, machine.Store())
	testgraph.Want(t, a, 55)
	testgraph.Want(t, b, 89)
	testgraph.Want(t, last, 1)

	// What the user then writes wins over the device's copy.
	tensor.Data[float64](a)[0] = 11
	a.Changed()
	rerun(t, machine, feeds)
	testgraph.Must(t, machine.Commit())
	testgraph.Must(t, machine.Store())
	testgraph.Want(t, b, 100)
	if machine.Close(); device.held != 0 {
		t.Errorf("%d bytes were not freed", device.held)
	}
}

func TestUpdatesThatCannotBeMadeAreRefused(t *testing.T) {
	g := ops.NewGraph()
	x, w, n := g.Input("x", tensor.Float64, 2), g.Variable("w", tensor.Scalar(1.0)), g.Variable("n", tensor.Vector[int64](2))
	feeds := exec.Feeds{x: tensor.Vector(1.0, 2)}
	for message, update := range map[string]exec.Update{
		"only a variable that stores": {Variable: x, Next: x.Neg()},
		"but its update is":           {Variable: w, Next: w.Mul(x)},
		"a shape": {
			Variable: n, Next: x.Op("reshape", nil, n).Op("shapeOf", nil).Add(x.Op("reshape", nil, n).Cast(tensor.Int64).Sum()),
		},
	} {
		_, err := exec.Compile(newWatched(), exec.Options{Feeds: feeds, Updates: []exec.Update{update}})
		testgraph.WantError(t, err, update.Variable.Node().Name(), message)
	}
}

func TestWithNothingFedAFilledVariableIsAnInput(t *testing.T) {
	y := ops.NewGraph().Zeros("x", tensor.Float64, 3).Cos()
	device := newWatched()
	machine := testgraph.Start(t, device, exec.Options{Keep: values{y}})
	rerun(t, machine, nil)
	device.launches = 0
	if rerun(t, machine, nil); device.launches == 0 {
		t.Error("a later run computed nothing")
	}
	testgraph.Want(t, testgraph.Read(t, machine, y), 1, 1, 1)
}

func TestVariablesFilledWithOneNumberChangeApart(t *testing.T) {
	g := ops.NewGraph()
	a, b := g.Zeros("a", tensor.Float32, 2), g.Zeros("b", tensor.Float32, 2)
	y := a.AddScalar(0).Concat(0, b)
	machine := testgraph.Start(t, cpu.New(1), exec.Options{Keep: values{y}})
	rerun(t, machine, nil)
	tensor.Data[float32](a.Node().Stored())[0] = 3
	a.Node().Stored().Changed()
	rerun(t, machine, nil)
	testgraph.Want(t, testgraph.Read(t, machine, y), 3, 3, 0, 0)
}
