package train_test

import (
	"syscall"
	"testing"

	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// readOnly returns a copy of value in memory that faults if it is written, as a mapped file's does.
func readOnly(t *testing.T, value *tensor.Tensor) *tensor.Tensor {
	memory := must(syscall.Mmap(-1, 0, len(value.Bytes()), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	t.Cleanup(func() { succeed(t, syscall.Munmap(memory)) })
	copy(memory, value.Bytes())
	succeed(t, syscall.Mprotect(memory, syscall.PROT_READ))
	return must(tensor.FromBytes(value.DType(), memory, value.Shape()...))
}

func TestTrainingWritesOnlyToItsOwnTensors(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
		doc := layer.ChangeVariables(narrowNet(dtype), func(_ model.Place, n *model.Node) *model.Node {
			own, _ := n.Declared()
			n = n.Clone()
			n.Value = model.TensorLiteral(readOnly(t, must(n.Value.Tensor(own))))
			return n
		})
		trainer, plain := start(t, doc, noisyOptions()), start(t, narrowNet(dtype), noisyOptions())
		advance(t, trainer, 4)
		must(trainer.Apply(doc))
		trainer.Reset()
		advance(t, trainer, 4)
		advance(t, plain, 4)
		wantSameState(t, checkpointed(t, trainer), checkpointed(t, plain))
	}
}
