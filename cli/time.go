package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/stopwatch"
	"github.com/gradwire/gradwire/ops"
)

// timingCommand completes a command that runs the graph's outputs many times.
func timingCommand(command *cobra.Command, work func(s *session, values []ops.Value, runs int) error) *cobra.Command {
	const mostRuns = 1_000_000
	var runs int
	var ids []string
	command.Flags().IntVar(&runs, "runs", 10, "time `N` runs, after a warm-up")
	command.Flags().StringArrayVar(&ids, "output", nil, "time what this `ID` needs, in place of the graph's outputs (repeatable)")
	return graphCommand(command, func(s *session) error {
		if runs < 1 || runs > mostRuns {
			return usagef("--runs must be from 1 to %d", mostRuns)
		}
		_, values, err := s.prepare(ids, false)
		if err != nil {
			return err
		}
		return work(s, values, runs)
	})
}

func benchCommand() *cobra.Command {
	return timingCommand(&cobra.Command{
		Use: "bench FILE", Short: "Time the optimised plan",
		Example: "  gradwire bench graph.json --fill random --runs 100\n" +
			"  gradwire bench model.onnx --fill random --dim batch=32 --threads 1 --json",
	}, func(s *session, values []ops.Value, runs int) error {
		plan, run, err := s.compile(values, false)
		if err != nil {
			return err
		}
		median, err := medianTime(s.ctx, plan, run, runs)
		if err != nil {
			return err
		}
		return report(s.command, map[string]float64{"medianMs": milliseconds(median)}, func() string {
			return fmt.Sprintf("%s, the median of %s on %s\n", humanize.Duration(median), humanize.Count(runs, "run"), s.device.Name())
		})
	})
}

// medianTime times whole runs, after one that prepares kernels and buffers.
func medianTime(ctx context.Context, plan *exec.Plan, run exec.Run, runs int) (time.Duration, error) {
	machine := exec.NewMachine(plan)
	defer machine.Close()
	times := make([]time.Duration, 1+runs)
	for i := range times {
		began := stopwatch.Now()
		if err := machine.Run(ctx, run); err != nil {
			return 0, err
		}
		times[i] = stopwatch.Since(began)
		run.Number++
	}
	slices.Sort(times[1:])
	return times[(1+runs)/2], nil
}
