package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/compare"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/tensorfile"
)

func init() { commands = append(commands, compareCommand) }

// narrowTypes have a tolerance of their own, since rounding alone goes beyond the usual one.
var narrowTypes = map[string]struct {
	round     compare.Narrow
	tolerance float64
}{"float16": {compare.Float16, 1e-2}, "bfloat16": {compare.BFloat16, 5e-2}}

func compareCommand() *cobra.Command {
	var against string
	var subject compare.Subject
	var all bool
	command := graphCommand(&cobra.Command{
		Use: "compare FILE --against REFERENCE", Short: "Find the first node that differs from another precision, device or saved values",
		Example: "  gradwire compare model.onnx --inputs batch.npz --against activations.npz\n" +
			"  gradwire compare graph.json --against float64 --rtol 1e-3\n  gradwire compare graph.json --against float16",
	}, func(s *session) error {
		if !(subject.Relative >= 0 && subject.Absolute >= 0) {
			return usagef("--rtol and --atol take numbers of 0 or more")
		}
		if narrow, ok := narrowTypes[against]; ok {
			for name, tolerance := range map[string]*float64{"rtol": &subject.Relative, "atol": &subject.Absolute} {
				if !s.command.Flags().Changed(name) {
					*tolerance = narrow.tolerance
				}
			}
		}
		if err := s.requireOutputs(); err != nil {
			return err
		}
		subject.Checked, subject.Device, subject.Run = s.Checked, s.device, exec.Run{Seed: s.seed}
		found, err := s.compareWith(subject, against)
		if err != nil && (found == nil || found.First == nil || s.ctx.Err() != nil) {
			return err
		}
		if err != nil {
			say(s.command, "the comparison ended early: "+err.Error())
		}
		return s.printComparison(found, against, all)
	})
	flags := command.Flags()
	flags.StringVar(&against, "against", "", "the `REFERENCE`: float64, float16, bfloat16, cpu, cuda, cuda:N, optimized, or a .npz or .safetensors file")
	flags.Float64Var(&subject.Relative, "rtol", 1e-4, "the relative tolerance; for float16 0.01, and for bfloat16 0.05")
	flags.Float64Var(&subject.Absolute, "atol", 1e-5, "the absolute tolerance; for float16 0.01, and for bfloat16 0.05")
	flags.BoolVar(&all, "all", false, "list every node, and not only the first few that differ")
	_ = command.MarkFlagRequired("against") // the flag exists
	return command
}

// requireOutputs fails, as run does, unless all the graph's outputs can be computed.
func (s *session) requireOutputs() error {
	_, values, err := s.targets(nil)
	if err == nil {
		_, _, err = s.compile(values, true)
	}
	return err
}

func (s *session) compareWith(subject compare.Subject, against string) (*compare.Report, error) {
	switch narrow := narrowTypes[against]; {
	case against == "float64":
		return subject.Float64(s.ctx)
	case narrow.round != nil:
		return subject.Rounded(s.ctx, narrow.round)
	case against == "optimized":
		return subject.Optimized(s.ctx)
	case against == "cpu" || against == "cuda" || strings.HasPrefix(against, "cuda:"):
		threads, _ := s.command.Flags().GetInt("threads") // every graph command has it
		device, err := chooseDevice(against, threads)
		if err != nil {
			return nil, err
		}
		return subject.OnDevice(s.ctx, device)
	}
	if _, err := os.Stat(against); err != nil && filepath.Ext(against) == "" {
		return nil, usagef("--against takes float64, float16, bfloat16, cpu, cuda, optimized or a file of values, not %q", against)
	}
	arrays, notes, err := tensorfile.ReadAll(against)
	if err != nil {
		return nil, err
	}
	found, err := subject.Saved(s.ctx, arrays)
	if err == nil && len(found.Nodes) == 0 {
		return nil, fmt.Errorf("%s: none of its %s is named after a node or output that ran", against, human.Count(len(arrays), "array"))
	}
	for _, name := range found.Unmatched {
		notes = append(notes, fmt.Sprintf("%s: the array %q is not compared: no node or output of that name ran", against, name))
	}
	for _, note := range notes {
		say(s.command, note)
	}
	return found, err
}

type comparedNode struct {
	ID         string          `json:"id"`
	Path       json.RawMessage `json:"path,omitempty"`
	Output     int             `json:"output,omitempty"`
	Iterations []int64         `json:"iterations,omitempty"`
	Error      jsonNumber      `json:"error"`
	Differs    bool            `json:"differs"`
}

// jsonNumber spells what is not finite as a graph file does.
type jsonNumber float64

func (n jsonNumber) MarshalJSON() ([]byte, error) {
	if x := float64(n); !math.IsNaN(x) && !math.IsInf(x, 0) {
		return json.Marshal(x)
	}
	return json.Marshal(strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(float64(n))))
}

func (s *session) printComparison(found *compare.Report, against string, all bool) error {
	var document struct {
		First      *string         `json:"first"`
		Path       json.RawMessage `json:"path,omitempty"`
		Iterations []int64         `json:"iterations,omitempty"`
		Overflow   *comparedNode   `json:"overflow,omitempty"`
		Nodes      []comparedNode  `json:"nodes"`
	}
	row := func(d compare.Difference) comparedNode {
		return comparedNode{d.Entry.Node.ID, pathOf(d.Entry), d.Output, d.Passes, jsonNumber(d.Error), d.Differs()}
	}
	for _, d := range found.Nodes {
		document.Nodes = append(document.Nodes, row(d))
	}
	if d := found.Overflow; d != nil {
		document.Overflow = new(row(*d))
	}
	first := cmp.Or(found.First, found.Overflow)
	if first != nil {
		document.First, document.Path, document.Iterations = &first.Entry.Node.ID, pathOf(first.Entry), first.Passes
	}
	if err := report(s.command, document, func() string { return comparisonText(found, against, all) }); err != nil || first == nil {
		return err
	}
	return fmt.Errorf("node %q is the first to differ from %s", first.Entry.Title(), against)
}

func comparisonText(found *compare.Report, against string, all bool) string {
	const mostListed = 20
	rows, differing := [][]string{{"node", "op", "greatest error", "elements beyond"}}, 0
	for _, d := range found.Nodes {
		if d.Differs() {
			differing++
		}
		if all || d.Differs() && differing <= mostListed {
			rows = append(rows, []string{outputTitle(d), d.Entry.Node.Op, fmt.Sprintf("%.3g", d.Error), fmt.Sprint(d.Beyond)})
		}
	}
	lines := []string{fmt.Sprintf("%d of %s beyond the tolerance against %s", differing, human.Count(len(found.Nodes), "value"), against)}
	if d := found.First; d != nil && d.Shapes != nil {
		lines = append(lines, fmt.Sprintf("First: %s has the shape %v, and the reference %v", outputTitle(*d), d.Shapes[0], d.Shapes[1]))
	} else if d != nil {
		lines = append(lines, fmt.Sprintf("First: %s has %.7g%s, and the reference %.7g", outputTitle(*d), d.Value, atIndex(d.Index), d.Reference))
	}
	if d := found.Overflow; d != nil {
		lines = append(lines, fmt.Sprintf("First overflow: %s has %.7g%s, which %s cannot hold", outputTitle(*d), d.Reference, atIndex(d.Index), against))
	}
	if found.Parted != nil {
		lines = append(lines, "The two runs go different ways in "+found.Parted.Title())
	}
	if len(rows) == 1 {
		return printableLines(lines)
	}
	return table(rows) + "\n" + printableLines(lines)
}

func outputTitle(d compare.Difference) string {
	if d.Output > 0 {
		return fmt.Sprintf("%s:%d%s", d.Entry.Title(), d.Output, debugger.PassText(d.Passes))
	}
	return d.Entry.Title() + debugger.PassText(d.Passes)
}

func atIndex(index []int) string {
	if len(index) == 0 {
		return ""
	}
	return " at " + debugger.IndexText(index)
}

func printableLines(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(printable(line) + "\n")
	}
	return text.String()
}
