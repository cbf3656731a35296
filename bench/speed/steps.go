package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

// printSteps prints where the optimised plan's time goes: by the kind of step and the type of its result, the slowest first.
func (s *subject) printSteps(ctx context.Context) error {
	const runs, mostLines = 9, 30
	plan, err := exec.Compile(cpu.New(threads), exec.Options{Keep: s.outputs, Feeds: s.feeds})
	if err != nil {
		return err
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	steps := plan.Steps()
	spent, calls := make([][runs]float64, len(steps)), make([]int, len(steps))
	for run := range runs {
		clear(calls)
		machine.Observe(func(span exec.Span) {
			spent[span.Step][run] += float64(span.Took) / float64(time.Millisecond)
			calls[span.Step]++
		})
		if err := machine.Run(ctx, exec.Run{Feeds: s.feeds}); err != nil {
			return err
		}
	}
	times, counts := map[string]float64{}, map[string]int{}
	for i, step := range steps {
		label := step.Label
		if call := step.Parts[len(step.Parts)-1].Call; call != nil && len(call.Outputs) > 0 {
			label += fmt.Sprint(" ", call.Outputs[0].Shape)
		}
		if calls[i] > 0 {
			times[label] += median(spent[i][:])
			counts[label] += calls[i]
		}
	}
	labels := slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Compare(times[b], times[a]) })
	for _, label := range labels[:min(len(labels), mostLines)] {
		fmt.Printf("%11.3f ms %7d × %s\n", times[label], counts[label], label)
	}
	return nil
}
