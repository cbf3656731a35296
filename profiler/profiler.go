// Package profiler times a plan node by node, and says where its time and memory go.
//
// Every measurement follows a warm-up run, which prepares kernels and buffers. Times are
// the device's own. A node's time is its own, over all passes: a loop's does not include
// its body's. The memory that a profile takes does not grow with the passes or the runs.
package profiler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/model"
)

// Options says how to profile. The zero value will do.
type Options struct {
	// Runs is how many runs to time, after the warm-up, or 0 for ten.
	Runs int
	// Budget, unless it is zero, ends the runs early once they have taken so long.
	Budget time.Duration
	// Seed is that of the random ops.
	Seed uint64
	// Checked is the document that the values come from, which gives the nodes their groups. It may be nil.
	Checked *model.Checked

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

const usualRuns = 10

// Profile compiles a plan, and times each of its steps on compile.Feeds. In a plain plan every node has steps of its own.
func Profile(ctx context.Context, device exec.Device, compile exec.Options, options Options) (*Report, error) {
	if options.Runs = cmp.Or(options.Runs, usualRuns); options.Runs < 0 || options.Budget < 0 {
		return nil, fmt.Errorf("a profile cannot take %d runs within %v", options.Runs, options.Budget)
	}
	began := stopwatch.Now()
	plan, err := exec.Compile(device, compile)
	if err != nil {
		return nil, err
	}
	compiling := stopwatch.Since(began)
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
	began := stopwatch.Now()
	err := machine.Run(ctx, run)
	return stopwatch.Since(began), err
}

// summarize returns the median and the interquartile range.
func summarize(samples []float64) (median, spread float64) {
	sorted := slices.Sorted(slices.Values(samples))
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	return at(0.5), at(0.75) - at(0.25)
}
