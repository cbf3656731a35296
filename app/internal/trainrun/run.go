// Package trainrun is a run of training as the window sees it: made in short intervals, with curves of bounded size,
// and stopped by breakpoints.
//
// It knows no widgets. A Run is safe for concurrent use: a call waits for the interval in progress, so cancel that first.
package trainrun

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/train"
)

// Run is a trainer and what it has measured.
type Run struct {
	// Continues says that the run took over from an earlier one.
	Continues bool

	mutex   sync.Mutex
	trainer *train.Trainer
	options train.Options
	// measures has the loss, the accuracy and the watched values.
	measures   []Measure
	parameters []Parameter
	// Summing up a large model's parameters waits until summariseAt, so that it takes a small share of the time.
	summariseAt time.Time
	// validated is the last step after which validation ran, and excused the last that a breakpoint stopped, both counted from 1.
	validated, excused int
	pace               time.Duration
}

// Report is a copy of where a run stands. Its Steps are those at which training will next end.
type Report struct {
	train.Progress
	// Skipped counts the steps that made no update, because the loss scale was too high.
	Skipped    int
	Measures   []Measure
	Parameters []Parameter
}

// Interval is some steps.
type Interval struct {
	// It ends once Until steps have been made in all, or after Time.
	Until       int
	Time        time.Duration
	Breakpoints api.Breakpoints
}

// Halt is the error for a step that should be looked at in the debugger. Its update has not been made.
type Halt struct {
	// Cause is nil for a breakpoint.
	Cause error
	// InGradient says that the loss was finite, so Replay is of the whole update.
	InGradient bool
	Replay     train.Replay
}

func (h *Halt) Error() string {
	if h.Cause == nil {
		return "stopped at a breakpoint"
	}
	return h.Cause.Error()
}

// Open prepares a run. It goes on from earlier, which may be nil, if doc's parameters are as that left them.
func Open(doc *model.Document, options train.Options, earlier *Run) (*Run, error) {
	trainer, err := train.New(doc, options)
	if err != nil {
		return nil, err
	}
	r := &Run{trainer: trainer, options: options, measures: []Measure{{Name: "loss"}, {Name: "accuracy", Share: true}}}
	const own = 2
	for _, id := range options.Watch {
		r.measures = append(r.measures, Measure{Name: id})
	}
	if earlier == nil {
		return r, nil
	}
	earlier.mutex.Lock()
	defer earlier.mutex.Unlock()
	if r.Continues, err = trainer.TakeOver(earlier.trainer); err != nil || !r.Continues {
		return r, nil // a device that has failed has no state to give
	}
	r.validated, r.excused, r.parameters = earlier.validated, earlier.excused, earlier.parameters
	for i, m := range earlier.measures {
		if i < own {
			r.measures[i] = m.clone()
		} else if at := slices.Index(options.Watch, m.Name); at >= 0 {
			r.measures[own+at] = m.clone()
		}
	}
	return r, nil
}

// Close frees the device's memory.
func (r *Run) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.trainer.Close()
}

// Apply is the trainer's.
func (r *Run) Apply(doc *model.Document) (*model.Document, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.trainer.Apply(doc)
}

// Snapshot is a document with the weights after some step.
type Snapshot struct {
	Document *model.Document
	Step     int
	// Took is how long training had to wait for it.
	Took time.Duration
}

// Snapshot is Apply for a run that may be under way.
func (r *Run) Snapshot(doc *model.Document) (Snapshot, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	began := time.Now()
	doc, err := r.trainer.Apply(doc)
	return Snapshot{doc, r.made(), time.Since(began)}, err
}

// NextUpdate is the trainer's.
func (r *Run) NextUpdate() (train.Replay, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.trainer.NextUpdate()
}

// Report leaves out the measures that have no readings, but for the loss. A run past its planned steps is given as many again.
func (r *Run) Report() Report {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	report := Report{Progress: r.trainer.Progress(), Parameters: r.parameters}
	_, report.Skipped = r.trainer.LossScale()
	if planned := report.Steps; planned > 0 && report.Step > planned {
		report.Steps = (report.Step + planned - 1) / planned * planned
	}
	const century = 100 * 365 * 24 * time.Hour
	report.Left = time.Duration(min(float64(max(report.Steps-report.Step, 0))*float64(r.pace), float64(century)))
	for _, m := range r.measures {
		if !m.Share || len(m.Training.Points) > 0 {
			report.Measures = append(report.Measures, m.clone())
		}
	}
	return report
}

// End returns the step at which training that starts now should end.
func (r *Run) End() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	p := r.trainer.Progress()
	return (p.Step/max(p.Steps, 1) + 1) * p.Steps
}

// Advance makes an interval, of one step at least.
func (r *Run) Advance(ctx context.Context, interval Interval) (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	began, first := time.Now(), r.made()
	for err = ctx.Err(); err == nil && r.made() < interval.Until; {
		if err = r.step(ctx, interval.Breakpoints); time.Since(began) >= interval.Time {
			break
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if steps := r.made() - first; steps > 0 {
		pace := time.Since(began) / time.Duration(steps)
		if r.pace > 0 {
			pace = (3*r.pace + pace) / 4
		}
		r.pace = pace
	}
	if now := time.Now(); err != nil || r.made() >= interval.Until || now.After(r.summariseAt) {
		const restPerWork = 20
		parameters, failure := r.trainer.Parameters()
		if r.parameters, r.summariseAt = summarise(parameters), now.Add(restPerWork*time.Since(now)); err == nil {
			err = failure
		}
	}
	return err
}

func (r *Run) made() int { return r.trainer.Progress().Step }

func (r *Run) step(ctx context.Context, breakpoints api.Breakpoints) error {
	// A pause may have cut the last validation short.
	if err := r.validate(ctx); err != nil {
		return err
	}
	if err := r.tryBreakpoints(ctx, breakpoints); err != nil {
		return err
	}
	metrics, err := r.trainer.Step(ctx)
	if errors.Is(err, train.ErrNotFinite) {
		halt, next := &Halt{Cause: err, InGradient: isFinite(metrics.Loss)}, r.trainer.Next
		if halt.InGradient {
			next = r.trainer.NextUpdate
		}
		if halt.Replay, err = next(); err == nil {
			return halt
		}
	}
	if err != nil {
		return err
	}
	r.record(metrics, func(m *Measure) *Curve { return &m.Training })
	return r.validate(ctx)
}

func (r *Run) record(metrics train.Metrics, curve func(*Measure) *Curve) {
	for i, value := range append([]float64{metrics.Loss, metrics.Accuracy}, metrics.Watched...) {
		curve(&r.measures[i]).Add(r.made(), value)
	}
}

// validate runs once at the end of each epoch, and at the planned end.
func (r *Run) validate(ctx context.Context) error {
	if p := r.trainer.Progress(); p.Step == r.validated || p.Step%p.StepsPerEpoch != 0 && p.Step != p.Steps {
		return nil
	}
	metrics, err := r.trainer.Validate(ctx)
	if err != nil {
		return err
	}
	if r.validated = r.made(); metrics.Rows > 0 {
		r.record(metrics, func(m *Measure) *Curve { return &m.Validation })
	}
	return nil
}

// tryBreakpoints runs the coming batch in the debugger. A step stops only once, so that training can go on from it.
func (r *Run) tryBreakpoints(ctx context.Context, breakpoints api.Breakpoints) error {
	if len(breakpoints.List) == 0 && !breakpoints.NaN || r.excused == r.made()+1 {
		return nil
	}
	replay, err := r.trainer.Next()
	if err != nil {
		return err
	}
	options := debugger.Options{Device: r.options.Device}
	options.Run.Seed = replay.Seed
	session, err := debugger.Open(replay.Document.Check(model.Options{}), options)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.SetBreakpoints(ctx, breakpoints); err != nil {
		return err
	}
	stop, err := session.Move(ctx, api.Continue)
	if err != nil || stop.Hit == nil {
		return err
	}
	r.excused = r.made() + 1
	return &Halt{Replay: replay}
}

// Same reports whether two documents train alike: they differ at most in how they are shown and where they stop.
func Same(a, b *model.Document) bool {
	// Training sets the mode for itself.
	const aspects = ^(model.AspectView | model.AspectMode | model.AspectValue)
	return a == b || maps.Equal(a.Dims, b.Dims) && reflect.DeepEqual(a.Training, b.Training) &&
		model.BodyDifferences(&a.Body, &b.Body, aspects) == 0
}
