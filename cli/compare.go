package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

func compareCommand() *cobra.Command {
	var against string
	var tolerance api.Tolerance
	var all bool
	command := graphCommand(&cobra.Command{
		Use: "compare FILE --against REFERENCE", Short: "Find the first node that differs from another precision, device or saved values",
		Example: "  gradwire compare model.onnx --inputs batch.npz --against activations.npz\n" +
			"  gradwire compare graph.json --against float64 --rtol 1e-3\n  gradwire compare graph.json --against float16",
	}, func(s *session) error {
		if !tolerance.Valid() {
			return usagef("--rtol and --atol take numbers of 0 or more")
		}
		usual := api.UsualTolerance(s.Checked, against)
		if !s.command.Flags().Changed("rtol") {
			tolerance.Relative = usual.Relative
		}
		if !s.command.Flags().Changed("atol") {
			tolerance.Absolute, tolerance.Scaled = usual.Absolute, usual.Scaled
		}
		if err := s.requireOutputs(); err != nil {
			return err
		}
		found, err := s.compareWith(against, tolerance)
		if err != nil && (found == nil || found.First == nil || s.ctx.Err() != nil) {
			return err
		}
		if err != nil {
			say(s.command, "the comparison ended early: "+err.Error())
		}
		return s.printComparison(found, against, all)
	})
	flags, usual := command.Flags(), api.DefaultTolerance
	flags.StringVar(&against, "against", "",
		"the `REFERENCE`: float64, float16, bfloat16, "+strings.Join(engine.DeviceNames(), ", ")+
			", optimized, or a .npz or .safetensors file")
	const narrow = "; 0.01 if either run computes in float16, and 0.05 in bfloat16"
	flags.Float64Var(&tolerance.Relative, "rtol", usual.Relative, "the relative tolerance"+narrow)
	flags.Float64Var(&tolerance.Absolute, "atol", usual.Absolute, "the absolute tolerance"+narrow)
	flags.BoolVar(&all, "all", false, "list every node, and not only the first few that differ")
	_ = command.MarkFlagRequired("against") // the flag exists
	return command
}

// requireOutputs fails, as run does, unless all the graph's outputs can be computed.
func (s *session) requireOutputs() error {
	_, values, err := s.prepare(nil, true)
	if err == nil {
		_, _, err = s.compile(values, true)
	}
	return err
}

func (s *session) compareWith(against string, tolerance api.Tolerance) (*api.Comparison, error) {
	reference, options := api.Reference{Name: against}, debugger.Options{Device: s.device, Run: exec.Run{Seed: s.seed}, Budget: 1}
	switch _, missing := os.Stat(against); {
	case slices.Contains(api.Precisions, against):
		reference.Kind = api.Precision
	case against == "optimized":
		reference.Kind = api.OptimizedPlan
	case namesDevice(against):
		threads, _ := s.command.Flags().GetInt("threads") // every graph command has it
		device, err := chooseDevice(against, threads)
		if err != nil {
			return nil, err
		}
		reference.Kind, options.Devices = api.Device, func(string) (exec.Device, error) { return device, nil }
	case missing != nil && filepath.Ext(against) == "":
		devices := slices.DeleteFunc(engine.DeviceNames(), func(form string) bool { return strings.HasSuffix(form, ":N") })
		return nil, usagef("--against takes float64, float16, bfloat16, %s, optimized or a file of values, not %q",
			strings.Join(devices, ", "), against)
	default:
		reference.Kind = api.File
	}
	run, err := debugger.Open(s.Checked, options)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	found, err := run.Compare(s.ctx, reference, tolerance)
	say(s.command, found.Notes...)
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

func (s *session) printComparison(found *api.Comparison, against string, all bool) error {
	var document struct {
		First      *string         `json:"first"`
		Path       json.RawMessage `json:"path,omitempty"`
		Iterations []int64         `json:"iterations,omitempty"`
		Overflow   *comparedNode   `json:"overflow,omitempty"`
		Nodes      []comparedNode  `json:"nodes"`
	}
	row := func(d api.Difference) comparedNode {
		return comparedNode{d.Node.Name, pathOf(s.Entry(d.Node)), d.Output, d.Passes, jsonNumber(d.Error), d.Differs()}
	}
	for _, d := range found.Nodes {
		document.Nodes = append(document.Nodes, row(d))
	}
	if d := found.Overflow; d != nil {
		document.Overflow = new(row(*d))
	}
	first := found.Culprit()
	if first != nil {
		document.First, document.Path, document.Iterations = &first.Node.Name, pathOf(s.Entry(first.Node)), first.Passes
	}
	if err := report(s.command, document, func() string { return s.comparisonText(found, against, all) }); err != nil || first == nil {
		return err
	}
	return fmt.Errorf("node %q is the first to differ from %s", cmp.Or(first.Name, first.Node.String()), against)
}

func (s *session) comparisonText(found *api.Comparison, against string, all bool) string {
	const mostListed = 20
	rows, differing := [][]string{{"node", "op", "greatest error", "elements beyond"}}, 0
	for _, d := range found.Nodes {
		if d.Differs() {
			differing++
		}
		if all || d.Differs() && differing <= mostListed {
			rows = append(rows, []string{d.Title(), debugger.OpName(s.Entry(d.Node)), fmt.Sprintf("%.3g", d.Error), fmt.Sprint(d.Beyond)})
		}
	}
	lines := append([]string{found.Tally(against)}, found.Findings()...)
	if len(rows) == 1 {
		return printableLines(lines)
	}
	return table(rows) + "\n" + printableLines(lines)
}

func printableLines(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(printable(line) + "\n")
	}
	return text.String()
}
