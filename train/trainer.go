// Package train fits a document's trainable variables to data, and builds networks from layers.
//
// A step is one graph: the loss, its gradient and the optimiser's update. Parameters and the optimiser's state stay on the
// device, and change only once a step has ended with a finite loss and gradients. A Trainer works on copies, so the document
// that it was given never changes. Each step is a pure function of the parameters, that state, the seed and the step's
// number, which is why a checkpoint resumes with the same bits and a Replay repeats a step exactly.
package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// ErrNotFinite is the cause of the error for a step whose loss, gradient or rounded update holds NaN or an infinity.
// Nothing has changed then, and Trainer.Next gives that step.
var ErrNotFinite = errors.New("is not finite")

// Options says how to train.
type Options struct {
	// Settings override the document's: loss, batch, epochs, steps, optimizer, lr and the others in docs/training.md.
	Settings ops.Attrs
	// Data and Validation give top-level variables their rows, by id. They override the files that the document names.
	Data, Validation map[string]*tensor.Tensor
	// DataFiles and ValidationFiles do the same with files, which are read wherever they are.
	DataFiles, ValidationFiles map[string]*model.Feed
	// Notify, if not nil, is told what was skipped or assumed in reading a file.
	Notify func(note string)
	// Inputs feeds the other variables, as for a check. What a parameter is fed is its first value.
	Inputs model.Options
	// AllowFiles reads the document's data files even outside its folder.
	AllowFiles bool
	// Watch lists the IDs of scalars to report at each step.
	Watch []string
	// Project, if not nil, builds what a parameter becomes after its update and the projection in the settings.
	// For a float16 or bfloat16 parameter, it takes and gives float32.
	Project func(id string, updated ops.Value) ops.Value
	// Seed decides which rows a holdout takes, the order of the rows, and what random ops draw.
	Seed uint64
	// Device is the engine's default if nil.
	Device exec.Device
}

// Metrics is what a step measured before its update, or the mean of that over some rows.
type Metrics struct {
	Loss float64
	// Accuracy is the share of rows whose greatest logit is their class, or NaN if the loss has no crossEntropy.
	Accuracy float64
	// Watched has a value for each of Options.Watch. The next step writes over that of a step.
	Watched []float64
	Rows    int
}

// Progress says how far training has come.
type Progress struct {
	// Step updates have been made, of Steps in all. An epoch has StepsPerEpoch.
	Step, Steps, StepsPerEpoch int
	// Left is an estimate from the recent steps.
	Left time.Duration
}

// Trainer is a run of training. It pauses simply by not being stepped. One goroutine at a time may use it.
type Trainer struct {
	doc      *model.Document
	options  Options
	settings setting.Values
	work     *work
	update   *update
	batches  *batches
	split    split
	// training has a runner for each size of batch, and active is the one that holds the latest parameters.
	training   map[int]*runner
	active     *runner
	validation *validation
	// lost is why Close could not bring the parameters back from the device.
	lost error

	step, steps int
	pace        time.Duration
	pacing      pacing
	// failed is the last step, counted from 1, whose gradient no loss scale made finite.
	failed int
}

// New prepares training, and finds whatever is wrong with the graph, the settings or the data. Close the result.
func New(doc *model.Document, options Options) (*Trainer, error) { return open(doc, options, nil) }

// open also holds the variables in buffers, which only a checkpoint changes.
func open(doc *model.Document, options Options, buffers []string) (t *Trainer, err error) {
	if options.Device == nil {
		options.Device = engine.Default()
	}
	t = &Trainer{doc: doc, options: options, training: map[int]*runner{}}
	if t.settings, err = resolveSettings(doc, options.Settings); err != nil {
		return nil, err
	}
	if t.work, err = prepare(doc, t.settings, options, buffers); err != nil {
		return nil, err
	}
	if t.update, err = newUpdate(t.work, t.settings, options); err != nil {
		return nil, err
	}
	t.batches = newBatches(t.work.trainingRows(), t.work.batch, t.settings.Bool("shuffle"), options.Seed)
	for _, rows := range t.batches.sizes() {
		if t.training[rows], err = newRunner(options.Device, &t.update.measured, t.work.data, rows, t.update); err != nil {
			return nil, err
		}
	}
	if t.validation, err = newValidation(t.work, options); err != nil {
		return nil, err
	}
	t.setSplit(t.firstSplit())
	t.steps = plannedSteps(t.settings, t.batches.perEpoch())
	return t, nil
}

// Close frees the device's memory. What has been learnt stays, for Apply, Parameters and Checkpoint.
func (t *Trainer) Close() {
	lost := t.store()
	t.release()
	t.lost = lost
}

// release drops what the device holds, for a caller that has stored it or is about to replace it.
func (t *Trainer) release() {
	t.lost = nil
	for _, r := range t.training {
		r.machine.Close()
	}
	if t.active = nil; t.validation != nil {
		for _, r := range t.validation.runners {
			r.machine.Close()
		}
	}
}

// Progress returns how far training has come.
func (t *Trainer) Progress() Progress {
	left := min(float64(max(t.steps-t.step, 0))*float64(t.pace), math.MaxInt64/2)
	return Progress{t.step, t.steps, t.batches.perEpoch(), time.Duration(left)}
}

// Done reports whether the planned steps have been made. Step can still make more.
func (t *Trainer) Done() bool { return t.step >= t.steps }

// Run makes the remaining steps, and calls each, if it is not nil, after every one. Cancelling ctx pauses it.
func (t *Trainer) Run(ctx context.Context, each func(Metrics) error) error {
	for !t.Done() {
		metrics, err := t.Step(ctx)
		if err == nil && each != nil {
			err = each(metrics)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Step trains on the next batch. After an error, a cancelled ctx among them, nothing has changed.
// A step whose float16 gradients overflow by their loss scale counts, but makes no update: see LossScale.
func (t *Trainer) Step(ctx context.Context) (Metrics, error) {
	began := time.Now()
	if t.pacing.began.IsZero() {
		t.startPacing(began)
	}
	rows := t.batches.rows(t.step)
	r := t.training[len(rows)]
	if r != t.active {
		if err := t.store(); err != nil {
			return Metrics{}, err
		}
		t.active = r
	}
	t.update.schedule(t.step, t.step/t.batches.perEpoch())
	metrics, err := r.run(ctx, rows, t.seed())
	skip := false
	switch {
	case err != nil:
		return Metrics{}, err
	case !isFinite(metrics.Loss):
		return metrics, fmt.Errorf("at step %d the loss %q %w: it is %v", t.step+1, t.work.loss, ErrNotFinite, metrics.Loss)
	case !isFinite(r.soundness()):
		if skip, err = t.diagnose(ctx, rows); err != nil {
			return metrics, err
		}
	}
	if !skip {
		if err := r.machine.Commit(); err != nil {
			return Metrics{}, err
		}
	}
	t.update.scaler.count(skip)
	const smoothing = 16
	if took := time.Since(began); t.pace == 0 {
		t.pace = took
	} else {
		t.pace += (took - t.pace) / smoothing
	}
	t.step++
	return metrics, nil
}

// seed gives each step draws of its own at run number 0, so that a seed alone repeats it in any command.
func (t *Trainer) seed() uint64 { return t.options.Seed + uint64(t.step)*0x9e3779b97f4a7c15 }

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// diagnose says what to do with a step whose soundness is not finite. Nothing is wrong if only that sum overflowed.
func (t *Trainer) diagnose(ctx context.Context, rows []int) (skip bool, err error) {
	if t.unsoundGradient() != "" {
		if skip, err = t.scaleOverflowed(ctx, rows); skip || err != nil {
			return skip, err
		}
		t.failed = t.step + 1
		return false, fmt.Errorf("at step %d the gradient of %q %w", t.step+1, t.unsoundGradient(), ErrNotFinite)
	}
	for _, m := range t.update.masters {
		// An element that was infinite from the start is a mask.
		if next, err := t.active.machine.Value(m.rounded); err == nil && countNotFinite(next) > countNotFinite(m.first) {
			dtype := next.DType()
			_, highest := dtype.Range()
			return false, fmt.Errorf("at step %d the next value of %q %w: %v ends at %.5g", t.step+1, m.of.name,
				ErrNotFinite, dtype, highest)
		}
	}
	return false, nil
}

// unsoundGradient names a parameter whose gradient is not finite, if there is one.
func (t *Trainer) unsoundGradient() string {
	for i, gradient := range t.update.gradients {
		if value, err := t.active.machine.Value(gradient); err == nil && countNotFinite(value) > 0 {
			return t.work.parameters[i].name
		}
	}
	return ""
}

func countNotFinite(t *tensor.Tensor) (count int) {
	for i := range t.Len() {
		if !isFinite(t.Float(i)) {
			count++
		}
	}
	return count
}

// store brings the host's copies of the parameters and the state up to date.
func (t *Trainer) store() error {
	if t.active == nil {
		return t.lost
	}
	return t.active.machine.Store()
}

// Reset goes back to before the first step.
func (t *Trainer) Reset() {
	t.release()
	for _, h := range t.held() {
		clear(h.value.Bytes())
		if h.first != nil {
			h.value.CopyFrom(h.first)
		}
		h.value.Changed()
	}
	t.setSplit(t.firstSplit())
	t.step, t.failed = 0, 0
}
