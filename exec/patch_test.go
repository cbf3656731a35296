package exec_test

import (
	"context"
	"errors"
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// patching is a watched device that counts the patches which copy the whole tensor.
type patching struct {
	*watched
	copies int
}

func (*patching) ScattersInPlace() {}

func (p *patching) Prepare(call *ops.Call) (exec.Kernel, error) {
	kernel, err := p.watched.Prepare(call)
	return func(l *exec.Launch) error {
		if name := call.Def.Name; (name == "indexAdd" || name == "scatterElements") && &l.In[0].Host[0] != &l.Out[0].Host[0] {
			p.copies++
		}
		return kernel(l)
	}, err
}

const patchedLength = 300

// patchingLoop adds i at place i in each pass, and then doubles that place in every third. It also returns the values inside.
func patchingLoop(g *ops.Graph) (result ops.Value, inside values) {
	start := g.Variable("start", tensor.Zeros(tensor.Float64, patchedLength))
	return g.For(patchedLength, values{start}, func(i ops.Value, c values) values {
		added := c[0].IndexAdd(i, i.Cast(tensor.Float64), 0)
		inside = append(inside, c[0], added)
		return g.Case(i.Mod(i.Scalar(3)), values{added}, func() values {
			inside = append(inside, added.ScatterElements(i.Reshape(1), g.Constant(tensor.Vector(2.0)), 0, "mul"))
			return inside[2:]
		})
	})[0], inside
}

func patchedAfter(passes int) []float64 {
	want := make([]float64, patchedLength)
	for i := range passes {
		if want[i] = float64(i); i%3 == 0 {
			want[i] *= 2
		}
	}
	return want
}

func TestPatchingInALoopCopiesSeldom(t *testing.T) {
	for _, keepAll := range []bool{false, true} {
		result, inside := patchingLoop(ops.NewGraph())
		device, options := &patching{watched: newWatched()}, exec.Options{Keep: values{result}, Plain: keepAll}
		if keepAll {
			options.Keep = append(options.Keep, inside...)
		}
		machine := testgraph.Start(t, device, options)
		for range 2 {
			device.copies = 0
			testgraph.Must(t, errors.Join(machine.Start(exec.Run{}), machine.Finish(t.Context())))
			testgraph.Want(t, testgraph.Read(t, machine, result), patchedAfter(patchedLength)...)
			if device.copies > 8 {
				t.Errorf("keeping all %v: the tensor was copied %d times", keepAll, device.copies)
			}
		}
		if machine.Close(); device.held != 0 {
			t.Errorf("%d bytes were not freed", device.held)
		}
	}
}

func TestPatchingLeavesEarlierVersionsAlone(t *testing.T) {
	result, inside := patchingLoop(ops.NewGraph())
	device := &patching{watched: newWatched()}
	plan, err := exec.Compile(device, exec.Options{Keep: append(inside, result), Plain: true})
	testgraph.Must(t, err)
	stepper := exec.NewStepper(plan)
	testgraph.Must(t, stepper.Start(exec.Run{}))
	checkpoints := map[int]*exec.Checkpoint{}
	for stepper.Next() != nil {
		if passes := stepper.Passes(); stepper.Next() == inside[1].Node() && (passes[0]%50 == 7 || passes[0] > 240) {
			checkpoints[int(passes[0])] = stepper.Checkpoint()
		}
		_, err := stepper.Stride(t.Context())
		testgraph.Must(t, err)
	}
	for pass, checkpoint := range checkpoints {
		stepper.Restore(checkpoint)
		testgraph.Want(t, testgraph.Read(t, stepper.Machine, inside[0]), patchedAfter(pass)...)
		testgraph.Must(t, stepper.Finish(t.Context()))
		testgraph.Want(t, testgraph.Read(t, stepper.Machine, result), patchedAfter(patchedLength)...)
		stepper.Release(checkpoint)
	}
	if stepper.Close(); device.held != 0 || len(checkpoints) == 0 {
		t.Errorf("%d bytes were not freed, after %d checkpoints", device.held, len(checkpoints))
	}
}

func TestPatchingSurvivesCancellation(t *testing.T) {
	result, _ := patchingLoop(ops.NewGraph())
	machine := testgraph.Start(t, &patching{watched: newWatched()}, exec.Options{Keep: values{result}})
	for patience, err := int64(0), context.Canceled; errors.Is(err, context.Canceled); patience++ {
		burst := &impatient{Context: t.Context()}
		burst.left.Store(patience % 23)
		err = machine.Finish(burst)
	}
	testgraph.Want(t, testgraph.Read(t, machine, result), patchedAfter(patchedLength)...)
}
