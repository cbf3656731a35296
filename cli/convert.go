package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit/surgery"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/format/schema"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
)

func convertCommand() *cobra.Command {
	var options graphfile.Options
	var fold, prune bool
	var weightsFrom string
	command := graphCommand(&cobra.Command{
		Use: "convert IN OUT", Short: "Write a graph or model as .json, .onnx, .dot, .svg or .png, or its weights as .safetensors or .npz",
		Example: "  gradwire convert model.onnx model.json --inline --types\n" +
			"  gradwire convert graph.json model.onnx\n  gradwire convert model.onnx picture.svg",
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) != 2:
				return fmt.Errorf("convert takes IN and OUT, not %s", humanize.Count(len(args), "file"))
			case (options.Inline || options.Types) && !hasExtension(args[1], ".json"):
				return errors.New("--inline and --types are for an OUT that ends in .json")
			}
			return cmp.Or(needsExtension(args[1], slices.Concat(graphfile.Extensions(), arrayExtensions)...),
				checkModelFlags(command, args[1], options.ONNX))
		},
	}, func(s *session) error {
		out := s.command.Flags().Arg(1)
		if weightsFrom != "" {
			restored, notes, err := graphfile.RestoreWeights(s.command.Context(), s.Document, weightsFrom)
			if err != nil {
				return err
			}
			say(s.command, notes...)
			s.Checked = restored.Check(s.options)
		}
		if err := s.simplify(fold, prune); err != nil {
			return err
		}
		if hasExtension(out, ".onnx") {
			if err := s.renewGradients(); err != nil {
				return err
			}
		}
		if err := s.write(s.Document, out, options); err != nil {
			return err
		}
		s.mention(s.Problems)
		return report(s.command, map[string]string{"wrote": out}, func() string { return "" })
	})
	command.Flags().BoolVar(&options.Inline, "inline", false, "keep large values in the JSON, with no weights file")
	command.Flags().StringVar(&weightsFrom, "restore-weights", "",
		"take the weights that IN lacks from this `FILE`: a model, a graph, .safetensors or .npz")
	command.Flags().BoolVar(&options.Types, "types", false, "add each node's types to the JSON")
	command.Flags().BoolVar(&fold, "fold-constants", false, "store the values that are computed from constants alone")
	command.Flags().BoolVar(&prune, "remove-unused", false, "leave out the nodes that no output needs")
	declareModelFlags(command, &options.ONNX)
	return command
}

// simplify removes before it folds, so that no unused node is computed.
func (s *session) simplify(fold, prune bool) error {
	if prune {
		doc, count, err := surgery.RemoveUnused(s.Checked)
		if err != nil {
			return err
		}
		s.Checked = doc.Check(s.options)
		say(s.command, "removed "+humanize.Count(count, "unused node"))
	}
	if fold {
		doc, count, err := surgery.Fold(s.ctx, s.Checked)
		if err != nil {
			return err
		}
		s.Checked = doc.Check(s.options)
		say(s.command, "folded "+humanize.Count(count, "operation"))
	}
	return nil
}

// declareModelFlags adds the flags that say how an ONNX model is written.
func declareModelFlags(command *cobra.Command, options *onnx.SaveOptions) {
	command.Flags().IntVar(&options.Opset, "opset", 0,
		fmt.Sprintf("write an ONNX model in opset `N`, from %d to %d (default: %d, or the nearest that fits the graph)",
			onnx.MinOpset, onnx.MaxOpset, onnx.DefaultOpset))
	command.Flags().BoolVar(&options.AsIs, "as-is", false,
		"write a training graph to ONNX with its loss and stored data, and not as a model that predicts")
}

func checkModelFlags(command *cobra.Command, out string, options onnx.SaveOptions) error {
	switch hasOpset := command.Flags().Changed("opset"); {
	case (hasOpset || options.AsIs) && !hasExtension(out, ".onnx"):
		return usagef("--opset and --as-is are for an OUT that ends in .onnx")
	case hasOpset && (options.Opset < onnx.MinOpset || options.Opset > onnx.MaxOpset):
		return usagef("--opset takes a number from %d to %d, not %d", onnx.MinOpset, onnx.MaxOpset, options.Opset)
	}
	return nil
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func needsExtension(path string, extensions ...string) error {
	if !hasExtension(path, extensions...) {
		return usagef("%s: the name must end in one of %s", path, strings.Join(extensions, ", "))
	}
	return nil
}

// needsFolder finds a mistyped path before the work whose result is to go there.
func needsFolder(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s cannot be written: there is no folder %s", path, filepath.Dir(path))
	}
	return nil
}

// write saves the session's document, or one made from it.
func (s *session) write(doc *model.Document, path string, options graphfile.Options) error {
	checked := s.Checked
	if doc != s.Document {
		checked = doc.Check(s.options)
	}
	if hasExtension(path, arrayExtensions...) {
		notes, err := layer.ExportWeights(checked, path)
		if err == nil {
			say(s.command, notes...)
		}
		return err
	}
	notes, err := graphfile.Write(checked, path, options)
	if err != nil {
		return err
	}
	if err := feed.KeepAllowed(doc, path); err != nil {
		notes = append(notes, "warning: "+err.Error())
	}
	say(s.command, notes...)
	if hasExtension(path, ".json") {
		offerToClean(s.command, path)
	}
	return nil
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the graph file's JSON Schema", Args: cobra.NoArgs,
		Example: "  gradwire schema > gradwire.schema.json",
		RunE: doing(func(_ context.Context, command *cobra.Command, _ []string) error {
			text, err := schema.JSON()
			if err == nil {
				_, err = command.OutOrStdout().Write(append(text, '\n'))
			}
			return err
		}),
	}
}
