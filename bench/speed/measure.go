package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
)

const (
	// A turn is short, so that a change in the machine's speed falls on both sides.
	turnSeconds = 0.1
	fewestTurns = 3
	// peakRuns is enough for both sides to have settled how they use memory.
	peakRuns = 3
)

type bench struct {
	ctx      context.Context
	duration time.Duration
	// steps asks for a profile of each timed row.
	steps bool
}

// measure first makes the row's model, if it has not been made before.
func (b *bench) measure(r row) (result, error) {
	if _, err := os.Stat(cached(r.model, ".onnx")); err != nil {
		if err := errors.Join(os.MkdirAll(cache, 0o755), withPeer(b.ctx, func(p *peer) error {
			_, err := p.ask("make", r.model)
			return err
		})); err != nil {
			return result{}, err
		}
	}
	return r.measure(b, r)
}

// timer returns the seconds of each of some runs.
type timer func(ctx context.Context, runs int) ([]float64, error)

func (b *bench) alternate(ours, theirs timer) (result, error) {
	debug.FreeOSMemory() // or the collector would do so during a turn
	var seconds [2][]float64
	for turn, start := 0, time.Now(); turn < fewestTurns || time.Since(start) < b.duration; turn++ {
		for side, timer := range []timer{ours, theirs} {
			runs := 1
			if turn > 0 {
				runs += int(turnSeconds / median(seconds[side]))
			}
			times, err := timer(b.ctx, runs)
			if err != nil {
				return result{}, err
			}
			seconds[side] = append(seconds[side], times...)
		}
	}
	text := func(side int) string { return fmt.Sprintf("%.2f ms", 1000*median(seconds[side])) }
	return result{text(0), text(1), median(seconds[0]) / median(seconds[1])}, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (b *bench) compareTimes(r row) (got result, err error) {
	err = withPeer(b.ctx, func(p *peer) error {
		saved := cached(r.model, ".outputs.npz")
		if _, err := p.ask(r.peer, r.model); err != nil {
			return err
		}
		if _, err := p.ask("save", saved); err != nil {
			return err
		}
		wanted, _, err := tensorfile.ReadAll(saved)
		if err != nil {
			return err
		}
		var outputs []string
		for _, want := range wanted {
			outputs = append(outputs, want.Name)
		}
		s, err := newSubject(b.ctx, r.model, outputs, 1)
		if err != nil {
			return err
		}
		got, err = b.alternate(s.time, func(_ context.Context, runs int) ([]float64, error) { return p.ask("time", strconv.Itoa(runs)) })
		if err == nil && b.steps {
			err = s.printSteps(b.ctx)
		}
		return errors.Join(err, s.agrees(wanted))
	})
	return got, err
}

// compareBatches sets a batch of ten against a batch of one.
func (b *bench) compareBatches(r row) (result, error) {
	var sides []timer
	for _, copies := range []int{10, 1} {
		s, err := newSubject(b.ctx, r.model, []string{"y"}, copies)
		if err != nil {
			return result{}, err
		}
		sides = append(sides, s.time)
	}
	return b.alternate(sides[0], sides[1])
}

// comparePeaks has a new process of each side load the model and run it. What each held before that is left out.
func (b *bench) comparePeaks(r row) (result, error) {
	self, err := os.Executable()
	if err != nil {
		return result{}, err
	}
	child := exec.CommandContext(b.ctx, self, "--peak-of", r.model)
	child.Stderr = os.Stderr
	printed, err := child.Output()
	if err != nil {
		return result{}, err
	}
	ours, err := strconv.ParseInt(string(printed), 10, 64)
	if err != nil {
		return result{}, err
	}
	var theirs []float64
	if err := withPeer(b.ctx, func(p *peer) (err error) {
		for _, request := range [][2]string{{r.peer, r.model}, {"time", strconv.Itoa(peakRuns)}, {"peak", ""}} {
			if theirs, err = p.ask(request[0], request[1]); err != nil {
				break
			}
		}
		return err
	}); err != nil {
		return result{}, err
	}
	return result{humanize.Bytes(ours), humanize.Bytes(int64(theirs[0])), float64(ours) / theirs[0]}, nil
}

func printPeak(ctx context.Context, name string) error {
	bare, err := peakBytes()
	if err != nil {
		return err
	}
	s, err := newSubject(ctx, name, []string{"y"}, 1)
	if err != nil {
		return err
	}
	if _, err := s.time(ctx, peakRuns); err != nil {
		return err
	}
	peak, err := peakBytes()
	fmt.Print(peak - bare)
	return err
}

// peakBytes returns the most memory that this process has had resident. It needs Linux.
func peakBytes() (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
