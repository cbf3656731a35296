package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// tolerance is the largest difference from the peer, as a share of the largest element of that output.
const tolerance = 1e-3

func cached(name, extension string) string { return filepath.Join(cache, name+extension) }

// subject is Gradwire, ready to run one model.
type subject struct {
	program *engine.Program
	feeds   engine.Feeds
	outputs []ops.Value
	results []*tensor.Tensor
}

// newSubject computes the named outputs: y, and any gradients of it. It feeds the given number of copies of the model's inputs.
func newSubject(ctx context.Context, name string, outputs []string, copies int) (*subject, error) {
	doc, _, err := onnx.Open(ctx, cached(name, ".onnx"), nil)
	if err == nil && len(outputs) > 1 {
		doc, _, err = doc.Derive(model.Options{}, "y")
	}
	if err != nil {
		return nil, err
	}
	inputs, _, err := tensorfile.ReadAll(cached(name, ".inputs.npz"))
	if err != nil {
		return nil, err
	}
	checked := doc.Check(model.Options{})
	find := func(id string) (ops.Value, error) {
		target, err := checked.Find(id)
		if err != nil {
			return ops.Value{}, err
		}
		return target.Value()
	}
	s := &subject{feeds: engine.Feeds{}, outputs: make([]ops.Value, len(outputs))}
	for _, input := range inputs {
		variable, err := find(input.Name)
		if err != nil {
			return nil, err
		}
		s.feeds[variable] = repeated(input.Tensor, copies)
	}
	for i, id := range outputs {
		if s.outputs[i], err = find(id); err != nil {
			return nil, err
		}
	}
	if s.program, err = engine.Compile(engine.Options{Device: cpu.New(threads)}, s.outputs...); err != nil {
		return nil, err
	}
	s.results, err = s.program.Run(ctx, s.feeds)
	return s, err
}

// repeated lays copies of t along its first axis.
func repeated(t *tensor.Tensor, copies int) *tensor.Tensor {
	if copies == 1 {
		return t
	}
	batch := tensor.Zeros(t.DType(), append([]int{copies * t.Shape()[0]}, t.Shape()[1:]...)...)
	for i := range copies {
		copy(batch.Bytes()[i*len(t.Bytes()):], t.Bytes())
	}
	return batch
}

// time returns the seconds of each run, after one that warms the caches. A run includes copying the results out.
func (s *subject) time(ctx context.Context, runs int) ([]float64, error) {
	seconds := make([]float64, 1+runs)
	for i := range seconds {
		start := time.Now()
		if err := s.program.RunInto(ctx, s.feeds, s.results...); err != nil {
			return nil, err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	time.Sleep(2 * time.Millisecond) // until the workers have stopped spinning
	return seconds[1:], nil
}

// agrees returns an error unless the last run's results are the peer's.
func (s *subject) agrees(wanted []tensorfile.Named) error {
	for i, want := range wanted {
		got := s.results[i]
		if !got.Shape().Equal(want.Tensor.Shape()) {
			return fmt.Errorf("%s is %v, and the peer's is %v", want.Name, got.Shape(), want.Tensor.Shape())
		}
		var largest, furthest float64
		for j := range got.Len() {
			largest = max(largest, math.Abs(want.Tensor.Float(j)))
			furthest = max(furthest, math.Abs(got.Float(j)-want.Tensor.Float(j)))
		}
		if share := furthest / largest; share > tolerance || math.IsNaN(share) {
			return fmt.Errorf("%s differs from the peer's by %.2g of its largest element", want.Name, share)
		}
	}
	return nil
}
