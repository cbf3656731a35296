package train

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/tensor"
)

// A checkpoint is a safetensors file of the variables, each under this prefix, and of int64 scalars.
const (
	variablePrefix = "variable/"
	stepKey        = "step"
	// splitKey is the seed that drew the holdout. Without it, a holdout is the last rows.
	splitKey = "holdout seed"
	// rolesKey says that an ONNX model's parameters were told from its buffers. See migrate.
	rolesKey = "imported roles"
)

type fact struct {
	name  string
	value int64
}

// identity returns what decides each step's batch and draws, which a resumed run must share.
func (t *Trainer) identity(s split) []fact {
	var shuffle int64
	if t.batches.shuffle {
		shuffle = 1
	}
	var sum uint32
	data := t.work.data
	training, _ := s.rows(data.length(), t.work.heldOut)
	for _, id := range data.ids() {
		all := portableBytes(data[id])
		width := len(all) / data.length()
		for _, row := range training {
			sum = crc32.Update(sum, crc32.IEEETable, all[row*width:][:width])
		}
	}
	facts := []fact{
		{"seed", int64(t.options.Seed)}, {"batch", int64(t.batches.size)}, {"shuffle", shuffle},
		{"rows", int64(len(t.batches.order))}, {"data checksum", int64(sum)},
	}
	if s.seeded {
		facts = append(facts, fact{splitKey, int64(s.seed)})
	}
	if t.trainsImported() {
		facts = append(facts, fact{rolesKey, 1})
	}
	return facts
}

// portableBytes returns as many bytes for each element, and the same in any process. A string's own bytes are not.
func portableBytes(t *tensor.Tensor) []byte {
	if t.DType() != tensor.String {
		return t.Bytes()
	}
	sums := make([]uint32, t.Len())
	for i := range sums {
		sums[i] = crc32.ChecksumIEEE([]byte(t.Text(i)))
	}
	return tensor.Vector(sums...).Bytes()
}

// Checkpoint writes the parameters, their float32 copies, the optimiser's state and the step's number to a
// safetensors file, atomically.
func (t *Trainer) Checkpoint(path string) error {
	began := time.Now()
	defer func() { t.pacing.last, t.pacing.cost = time.Now(), time.Since(began) }()
	if err := t.store(); err != nil {
		return err
	}
	var arrays []tensorfile.Named
	for _, f := range append(t.identity(t.split), fact{stepKey, int64(t.step)}) {
		arrays = append(arrays, tensorfile.Named{Name: f.name, Tensor: tensor.Scalar(f.value)})
	}
	for _, h := range t.held() {
		arrays = append(arrays, tensorfile.Named{Name: variablePrefix + h.id, Tensor: h.value})
	}
	return atomicfile.Write(path, func(w io.Writer) error { return tensorfile.EncodeSafetensors(w, arrays) })
}

// Resume goes on from a checkpoint of the same graph, data, batches, seed and kind of optimiser.
// A holdout takes the rows that it took then. After an error nothing has changed.
func (t *Trainer) Resume(path string) error {
	data, err := userfile.Read(path) // all of it is copied, so mapping would spare nothing
	if err != nil {
		return err
	}
	arrays, _, err := tensorfile.DecodeAll(data, path)
	if err != nil {
		return err
	}
	saved := map[string]*tensor.Tensor{}
	for _, array := range arrays {
		saved[array.Name] = array.Tensor
	}
	var s split
	if seed := saved[splitKey]; seed != nil && seed.Len() == 1 {
		s = split{true, uint64(seed.Int(0))}
	}
	resumed := t
	if buffers := t.movedBuffers(saved); len(buffers) > 0 {
		if resumed, err = open(t.doc, t.options, buffers); err != nil {
			return err
		}
	}
	if saved[rolesKey] == nil && t.trainsImported() {
		resumed.migrate(saved)
	}
	if err := resumed.verifyCheckpoint(saved, s); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	t.release()
	*t = *resumed
	for _, h := range t.held() {
		h.set(saved[variablePrefix+h.id])
	}
	t.setSplit(s)
	t.step = int(saved[stepKey].Int(0))
	return nil
}

// TakeOver goes on from where earlier stands, with its step's number, its optimiser's state and its choice of rows to hold out,
// under t's own settings and device. It reports false, and takes none of those, unless t's parameters are as earlier left them,
// with the same kind of state and as many steps to an epoch. Either way, a float16 or bfloat16 variable that is as earlier
// left it keeps the precision of its float32 copy.
func (t *Trainer) TakeOver(earlier *Trainer) (bool, error) {
	if err := errors.Join(t.store(), earlier.store()); err != nil {
		return false, err
	}
	t.takeMasters(earlier)
	if t.batches.perEpoch() != earlier.batches.perEpoch() ||
		!slices.EqualFunc(t.work.parameters, earlier.work.parameters, same) ||
		!slices.EqualFunc(t.update.state, earlier.update.state, alike) {
		return false, nil
	}
	t.release()
	for i, h := range t.update.state {
		h.set(earlier.update.state[i].value)
	}
	if earlier.work.heldOut > 0 && earlier.step > 0 {
		t.setSplit(earlier.split) // rows that it has trained on must not come to validate
	}
	t.step = earlier.step
	return true, nil
}

func (t *Trainer) verifyCheckpoint(saved map[string]*tensor.Tensor, s split) error {
	const lastStep = 1 << 53
	identity, all := t.identity(s), t.held()
	for _, f := range append(identity, fact{name: stepKey}) {
		switch number := saved[f.name]; {
		case number == nil || number.DType() != tensor.Int64 || number.Len() != 1:
			return fmt.Errorf("this is not a checkpoint of training: it has no %q", f.name)
		case f.name == stepKey && (number.Int(0) < 0 || number.Int(0) > lastStep):
			return fmt.Errorf("the checkpoint is damaged: its step is %d", number.Int(0))
		case f.name != stepKey && number.Int(0) != f.value:
			return fmt.Errorf("the checkpoint has the %s %d, but this run has %d", f.name, number.Int(0), f.value)
		}
	}
	for _, h := range all {
		switch value := saved[variablePrefix+h.id]; {
		case value == nil:
			return fmt.Errorf("the checkpoint lacks %q: it is of another graph or optimiser", h.id)
		case value.DType() != h.value.DType() || !value.Shape().Equal(h.value.Shape()):
			return fmt.Errorf("%q is %s%v in the checkpoint, but %s%v here", h.id,
				value.DType().Short(), value.Shape(), h.value.DType().Short(), h.value.Shape())
		}
	}
	if len(saved) != len(identity)+1+len(all) {
		return fmt.Errorf("the checkpoint has %d variables, but this run has %d: it is of another graph or optimiser",
			len(saved)-len(identity)-1, len(all))
	}
	return nil
}
