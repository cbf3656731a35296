package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/gradcheck"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

type gradientFlags struct {
	of  string
	wrt []string
}

func (f *gradientFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.of, "of", "", "the objective: the `ID` of a float with one element")
	command.Flags().StringArrayVar(&f.wrt, "wrt", nil,
		"differentiate by this `ID` (repeatable; default: every trainable variable that the objective reaches)")
	cobra.CheckErr(command.MarkFlagRequired("of"))
}

func gradCommand() *cobra.Command {
	var f gradientFlags
	var out string
	var options graphfile.Options
	command := graphCommand(&cobra.Command{
		Use: "grad FILE --of ID -o OUT", Short: "Add the gradient to the graph, as nodes and outputs named dOF/dWRT",
		Example: "  gradwire grad graph.json --of loss -o with-gradient.json\n" +
			"  gradwire grad graph.json --of loss --wrt x -o saliency.json",
	}, func(s *session) error {
		if hasExtension(out, arrayExtensions...) {
			return usagef("grad writes a graph, which %s cannot hold: write .json, and then use run --save for the values", out)
		}
		if err := checkModelFlags(s.command, out, options.ONNX); err != nil {
			return err
		}
		// Deriving reads no data, so a feed that cannot be read need not stop it.
		for n, given := range s.data {
			if given.err != nil {
				say(s.command, fmt.Sprintf("warning: node %q: %v", n.ID, given.err))
				delete(s.data, n)
			}
		}
		derived, warnings, err := s.Document.Derive(s.options, f.of, f.wrt...)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		if err := s.write(derived, out, options); err != nil {
			return err
		}
		s.mention(slices.DeleteFunc(slices.Clone(s.Problems), func(p *model.Problem) bool { return p.Entry != nil && p.Entry.Stale }))
		for _, warning := range warnings {
			say(s.command, "warning: "+warning)
		}
		return printGradient(s.command, derived, f.of, out)
	})
	f.addTo(command)
	command.Flags().StringVarP(&out, "out", "o", "", "write the graph to `OUT`, which may be FILE")
	declareModelFlags(command, &options.ONNX)
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}

func printGradient(command *cobra.Command, derived *model.Document, of, out string) error {
	record := derived.Gradients[slices.IndexFunc(derived.Gradients, func(g model.Gradient) bool { return g.Of.Label() == of })]
	var names []string
	for _, wrt := range record.Wrt {
		names = append(names, record.OutputName(wrt))
	}
	return report(command, map[string][]string{"outputs": names}, func() string {
		rows := [][]string{{fmt.Sprintf("wrote %s with %s:", out, humanize.Count(len(names), "gradient"))}}
		for _, name := range names {
			rows = append(rows, []string{"  " + name})
		}
		return table(rows)
	})
}

type gradcheckReport struct {
	OK        bool              `json:"ok"`
	Gradients []checkedGradient `json:"gradients"`
	// Node and Op name the rule that disagrees.
	Node string          `json:"node,omitempty"`
	Path json.RawMessage `json:"path,omitempty"`
	Op   string          `json:"op,omitempty"`
}

type checkedGradient struct {
	Wrt     string          `json:"wrt"`
	OK      bool            `json:"ok"`
	Checked int             `json:"checked"`
	Kinks   int             `json:"kinks"`
	Index   []int           `json:"index"`
	Derived json.RawMessage `json:"derived"`
	Numeric json.RawMessage `json:"numeric"`
}

func gradcheckCommand() *cobra.Command {
	var f gradientFlags
	command := graphCommand(&cobra.Command{
		Use: "gradcheck FILE --of ID", Short: "Compare gradients with float64 finite differences",
		Example: "  gradwire gradcheck graph.json --of loss --fill random\n" +
			"  gradwire gradcheck graph.json --of loss --wrt logits --inputs batch.npz",
	}, func(s *session) error {
		found, err := gradcheck.Check(s.ctx, s.device, s.seed, s.Checked, f.of, f.wrt...)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, explain(err))
		}
		say(s.command, found.Notes...)
		document := gradcheckReport{OK: found.Agrees(), Path: pathOf(found.Culprit)}
		if found.Culprit != nil {
			document.Node, document.Op = found.Culprit.Node.ID, found.Culprit.Node.Op
		}
		var rows [][]string
		for _, r := range found.Results {
			derived, numeric := notation.FormatAttr(ops.Float(r.Derived)), notation.FormatAttr(ops.Float(r.Numeric))
			document.Gradients = append(document.Gradients, checkedGradient{r.Wrt, r.Agrees, r.Checked, r.Kinks, r.Index, derived, numeric})
			rows = append(rows, []string{r.Wrt, r.Summary()})
		}
		if err := report(s.command, document, func() string { return table(rows) }); err != nil || found.Agrees() {
			return err
		}
		return errors.New(found.Verdict())
	})
	f.addTo(command)
	return command
}
