package profiler

import (
	"context"
	"time"

	"github.com/gradwire/gradwire/exec"
)

const (
	// mostSamples bounds the times kept, over all steps and runs. Past it, the latest runs are those that count.
	mostSamples, fewestRunsKept = 1 << 21, 25
	// exactEvents keeps the timeline of a long loop to a size that viewers open. The rest of the run has at most roughEvents.
	exactEvents, roughEvents = 100_000, 4096
)

// sample is what one run spent.
type sample struct {
	total time.Duration
	// took and calls have an entry for each step.
	took  []time.Duration
	calls []int
	// other is by exec.Activity.
	other [exec.Download + 1]struct {
		took  time.Duration
		calls int
	}
}

// stretch is a part of the timeline: one span, or several joined.
type stretch struct {
	exec.Span
	spans int
}

// recorder turns a machine's spans into samples and a timeline.
type recorder struct {
	steps  []exec.Step
	warmUp sample
	// samples is a ring of at most kept runs, and current the one being filled.
	samples    []*sample
	kept, runs int
	current    *sample

	// These are of the latest run.
	events []stretch
	began  time.Duration
	// A rough event stands for up to stride spans.
	stride int
	peak   stretch
}

func newRecorder(steps []exec.Step, runs int) *recorder {
	return &recorder{steps: steps, kept: min(runs, max(fewestRunsKept, mostSamples/(len(steps)+fewestRunsKept)))}
}

func (r *recorder) record(ctx context.Context, plan *exec.Plan, run exec.Run, options Options) (err error) {
	machine := exec.NewMachine(plan)
	defer machine.Close()
	machine.Observe(r.add)
	r.begin(&r.warmUp)
	if r.warmUp.total, err = timeRun(ctx, machine, run); err != nil {
		return err
	}
	var spent time.Duration
	for ; r.runs < options.Runs && (options.Budget == 0 || spent < options.Budget); r.runs++ {
		if r.runs < r.kept {
			r.samples = append(r.samples, &sample{})
		}
		r.begin(r.samples[r.runs%r.kept])
		run.Number++
		if r.current.total, err = timeRun(ctx, machine, run); err != nil {
			return err
		}
		spent += r.current.total
	}
	return nil
}

func (r *recorder) begin(s *sample) {
	*s = sample{took: make([]time.Duration, len(r.steps)), calls: make([]int, len(r.steps))}
	r.current, r.events, r.stride, r.peak = s, r.events[:0], 2, stretch{}
}

func (r *recorder) add(span exec.Span) {
	if s := r.current; span.Activity == exec.Compute {
		s.took[span.Step] += span.Took
		s.calls[span.Step]++
	} else {
		s.other[span.Activity].took += span.Took
		s.other[span.Activity].calls++
	}
	if len(r.events) == 0 {
		r.began = span.Start
	}
	span.Start -= r.began
	event := stretch{span, 1}
	if event.Live > r.peak.Live {
		r.peak = event
	}
	switch last := len(r.events) - 1; {
	case last >= exactEvents && r.events[last].spans < r.stride:
		r.events[last].absorb(event)
	case len(r.events) == exactEvents+roughEvents:
		r.halve()
		fallthrough
	default:
		r.events = append(r.events, event)
	}
}

// halve joins the rough events in pairs.
func (r *recorder) halve() {
	rough := r.events[exactEvents:]
	for i := range len(rough) / 2 {
		rough[i] = rough[2*i]
		rough[i].absorb(rough[2*i+1])
	}
	r.events, r.stride = r.events[:exactEvents+len(rough)/2], 2*r.stride
}

func (e *stretch) absorb(next stretch) {
	e.Took, e.Live, e.spans = next.Start+next.Took-e.Start, max(e.Live, next.Live), e.spans+next.spans
}

// series returns one number from each run that was kept.
func (r *recorder) series(of func(*sample) float64) []float64 {
	numbers := make([]float64, len(r.samples))
	for i, s := range r.samples {
		numbers[i] = of(s)
	}
	return numbers
}
