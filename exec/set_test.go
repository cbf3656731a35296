package exec_test

import (
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The optimised product reads x where it lies, and not its transpose.
func TestAValueThatIsSetReachesItsUsersOrIsRefused(t *testing.T) {
	x := ops.NewGraph().Variable("x", tensor.Must(tensor.New([]float32{1, 0, 0, 1}, 2, 2)))
	turned := x.Transpose()
	y := turned.MatMul(turned)
	for _, plain := range []bool{false, true} {
		plan, err := exec.Compile(cpu.New(1), exec.Options{Keep: values{x, turned, y}, Plain: plain})
		testgraph.Must(t, err)
		stepper := exec.NewStepper(plan)
		defer stepper.Close()
		for _, v := range (values{x, turned}) {
			testgraph.Must(t, stepper.Start(exec.Run{}))
			held, _ := stepper.Kept(v)
			for ; !held.Exists(); held, _ = stepper.Kept(v) {
				_, err := stepper.Stride(t.Context())
				testgraph.Must(t, err)
			}
			err := stepper.Set(held, tensor.Must(tensor.New([]float32{2, 0, 0, 3}, 2, 2)))
			if !plain && v == turned {
				testgraph.WantError(t, err, "plain plan")
				continue
			}
			testgraph.Must(t, err)
			testgraph.Must(t, stepper.Finish(t.Context()))
			testgraph.Want(t, testgraph.Read(t, stepper.Machine, y), 4, 0, 0, 9)
		}
	}
}
