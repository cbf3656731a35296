// Package profiler times a plan, whole or node by node, and says where its time and memory go.
//
// Every measurement follows a warm-up run, which prepares kernels and buffers. Times are
// the device's own. A node's time is its own, over all passes: a loop's does not include
// its body's. The memory that a profile takes does not grow with the passes or the runs.
package profiler

import (
	"context"
	"errors"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
)

// Options says how to profile.
type Options struct {
	// Runs is how many runs to time, after the warm-up.
	Runs int
	// Budget, unless it is zero, ends the runs early once they have taken so long.
	Budget time.Duration
	Seed   uint64
	// Checked is the document that the values come from, which gives the nodes their groups. It may be nil.
	Checked *model.Checked
}

var errNoRuns = errors.New("there must be at least one run")

// Time returns the median time of whole runs.
func Time(ctx context.Context, plan *exec.Plan, run exec.Run, runs int) (time.Duration, error) {
	if runs < 1 {
		return 0, errNoRuns
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	times := make([]float64, 1+runs)
	for i := range times {
		took, err := timeRun(ctx, machine, run)
		if err != nil {
			return 0, err
		}
		times[i] = float64(took)
		run.Number++
	}
	median, _ := summarize(times[1:])
	return time.Duration(median), nil
}

// Profile compiles a plan and times each of its steps. In a plain plan every node has steps of its own.
func Profile(ctx context.Context, device exec.Device, compile exec.Options, options Options) (*Report, error) {
	if options.Runs < 1 {
		return nil, errNoRuns
	}
	began := time.Now()
	plan, err := exec.Compile(device, compile)
	if err != nil {
		return nil, err
	}
	compiling := time.Since(began)
	r := newRecorder(plan.Steps(), options.Runs)
	if err := r.record(ctx, plan, exec.Run{Feeds: compile.Feeds, Seed: options.Seed}, options); err != nil {
		return nil, err
	}
	report := newReport(r, compile, options.Checked, compiling)
	report.Device = device.Name()
	// A device with no room left to be measured still has its profile.
	if report.Limits, err = limitsOf(ctx, device); err != nil && ctx.Err() != nil {
		return nil, err
	}
	return report, nil
}

func timeRun(ctx context.Context, machine *exec.Machine, run exec.Run) (time.Duration, error) {
	began := time.Now()
	if err := machine.Start(run); err != nil {
		return 0, err
	}
	err := machine.Finish(ctx)
	return time.Since(began), err
}

// summarize returns the median and the interquartile range.
func summarize(samples []float64) (median, spread float64) {
	sorted := slices.Sorted(slices.Values(samples))
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	return at(0.5), at(0.75) - at(0.25)
}
