package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/atomicfile"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/profiler"
)

func init() { commands = append(commands, benchCommand, profileCommand) }

// timingCommand completes a command that runs the graph's outputs many times.
func timingCommand(command *cobra.Command, plain bool, work func(s *session, plan *exec.Plan, run exec.Run, runs int) error) *cobra.Command {
	const mostRuns = 1_000_000
	var runs int
	var ids []string
	command.Flags().IntVar(&runs, "runs", 10, "time `N` runs, after a warm-up")
	command.Flags().StringArrayVar(&ids, "output", nil, "time what this `ID` needs, in place of the graph's outputs (repeatable)")
	return graphCommand(command, func(s *session) error {
		if runs < 1 || runs > mostRuns {
			return usagef("--runs must be from 1 to %d", mostRuns)
		}
		_, values, err := s.targets(ids)
		if err != nil {
			return err
		}
		plan, run, err := s.compile(values, plain)
		if err != nil {
			return err
		}
		return work(s, plan, run, runs)
	})
}

func benchCommand() *cobra.Command {
	return timingCommand(&cobra.Command{
		Use: "bench FILE", Short: "Time the optimised plan",
		Example: "  gradwire bench graph.json --fill random --runs 100",
	}, false, func(s *session, plan *exec.Plan, run exec.Run, runs int) error {
		median, err := profiler.Time(s.ctx, plan, run, runs)
		if err != nil {
			return err
		}
		return report(s.command, map[string]float64{"medianMs": milliseconds(median)}, func() string {
			return fmt.Sprintf("%s, the median of %s on %s\n", human.Duration(median), human.Count(runs, "run"), s.device.Name())
		})
	})
}

type profileReport struct {
	TotalMs float64     `json:"totalMs"`
	Nodes   []timedNode `json:"nodes"`
}

type timedNode struct {
	ID    string          `json:"id"`
	Path  json.RawMessage `json:"path,omitempty"`
	Op    string          `json:"op"`
	Ms    float64         `json:"ms"`
	Calls int             `json:"calls"`
}

func profileCommand() *cobra.Command {
	var trace string
	command := timingCommand(&cobra.Command{
		Use: "profile FILE", Short: "Time each node",
		Example: "  gradwire profile graph.json --fill random --trace trace.json",
	}, true, func(s *session, plan *exec.Plan, run exec.Run, runs int) error {
		profile, err := profiler.Profile(s.ctx, plan, run, runs)
		if err == nil && trace != "" {
			err = atomicfile.Write(trace, profile.WriteTrace)
		}
		if err != nil {
			return err
		}
		document := profileReport{milliseconds(profile.Total), []timedNode{}}
		rows := [][]string{{"node", "op", "median", "calls", "GFLOP/s", "memory"}}
		slowestFirst := func(a, b profiler.Node) int { return cmp.Compare(b.Median, a.Median) }
		for _, n := range slices.SortedStableFunc(slices.Values(profile.Nodes), slowestFirst) {
			e := s.EntryOf(n.Node)
			if e == nil {
				continue // a loop's state, as a branch inside it captures it
			}
			document.Nodes = append(document.Nodes, timedNode{e.Node.ID, pathOf(e), e.Node.Op, milliseconds(n.Median), n.Calls})
			rows = append(rows, []string{
				e.Title(), e.Node.Op, human.Duration(n.Median), strconv.Itoa(n.Calls), human.Rate(n.Operations(), n.Median), human.Bytes(n.Bytes()),
			})
		}
		return report(s.command, document, func() string { return table(append(rows, []string{"total", "", human.Duration(profile.Total)})) })
	})
	command.Flags().StringVar(&trace, "trace", "", "write the last run to `OUT.json` as a Chrome trace")
	return command
}
