package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
)

func runCommand() *cobra.Command {
	var ids []string
	var save string
	var plain bool
	command := graphCommand(&cobra.Command{
		Use: "run FILE", Short: "Compute the graph's outputs, or the nodes named",
		Example: "  gradwire run graph.json --input x=images.npy --output logits --save results.npz\n" +
			"  gradwire run model.onnx --fill random --dim batch=8 --json",
	}, func(s *session) error {
		if save != "" {
			if err := cmp.Or(needsExtension(save, resultExtensions...), needsFolder(save)); err != nil {
				return err
			}
		}
		names, values, err := s.prepare(ids, plain)
		if err != nil {
			return err
		}
		plan, run, err := s.compile(values, plain)
		if err != nil {
			return err
		}
		machine := exec.NewMachine(plan)
		defer machine.Close()
		if err := machine.Run(s.ctx, run); err != nil {
			return err
		}
		results := make([]tensorfile.Named, len(values))
		for i, v := range values {
			results[i].Name = names[i]
			if results[i].Tensor, err = machine.Value(v); err != nil {
				return err
			}
		}
		if save != "" {
			if err := tensorfile.Write(save, results...); err != nil {
				return err
			}
			say(s.command, tensorfile.WriteNotes(save, results...)...)
		}
		return printResults(s.command, results)
	})
	command.Flags().StringArrayVar(&ids, "output", nil, "compute this `ID` in place of the graph's outputs (repeatable)")
	command.Flags().StringVar(&save, "save", "", "also write the results to `OUT`: .npz or .safetensors, or for one result .npy or .csv")
	command.Flags().BoolVar(&plain, "no-optimize", false, "run every node as it is written")
	return command
}

func printResults(command *cobra.Command, results []tensorfile.Named) error {
	outputs := map[string]jsonTensor{}
	for _, result := range results {
		outputs[result.Name] = jsonTensor{result.Tensor}
	}
	return report(command, map[string]map[string]jsonTensor{"outputs": outputs}, func() string {
		var blocks []string
		for _, result := range results {
			t := result.Tensor
			blocks = append(blocks, fmt.Sprintf("%s  %s%v\n%s\n", printable(result.Name), t.DType().Short(), t.Shape(), tensorText(t)))
		}
		return strings.Join(blocks, "\n")
	})
}
