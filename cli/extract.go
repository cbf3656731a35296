package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
)

// idLists reads flags that take several IDs, whether they are repeated or are followed by more, as in --from a b.
type idLists struct {
	flags *pflag.FlagSet
	uses  []idUse
}

// idUse is one use of such a flag, and how many arguments came before it.
type idUse struct {
	flag, id string
	after    int
}

func (l *idLists) declare(name, usage string) {
	l.flags.Func(name, usage, func(id string) error {
		l.uses = append(l.uses, idUse{name, id, l.flags.NArg()})
		return nil
	})
}

// of returns the IDs of a flag. The first argument is the graph, wherever it stands.
func (l *idLists) of(flag string) (ids []string) {
	for i, use := range l.uses {
		end := l.flags.NArg()
		if i+1 < len(l.uses) {
			end = l.uses[i+1].after
		}
		if use.flag == flag {
			ids = append(append(ids, use.id), l.flags.Args()[max(use.after, 1):max(end, 1)]...)
		}
	}
	return ids
}

func extractCommand() *cobra.Command {
	var out string
	var lists idLists
	command := graphCommand(&cobra.Command{
		Use: "extract FILE", Short: "Write the part of a graph between some values, which become its inputs and outputs",
		Example: "  gradwire extract model.onnx --from logits --to probs -o part.onnx\n" +
			"  gradwire extract model.onnx --to logits -o backbone.json",
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 || len(args) > 1 && (len(lists.uses) == 0 || lists.uses[0].after > 1):
				return oneGraph(command, args)
			case len(lists.uses) == 0:
				return errors.New("extract needs --from, --to or both")
			case out == "":
				return errors.New("extract needs -o OUT")
			}
			return needsExtension(out, graphExtensions...)
		},
	}, func(s *session) error {
		from, to := lists.of("from"), lists.of("to")
		if err := needsFolder(out); err != nil {
			return err
		}
		if err := s.renewGradients(to...); err != nil {
			return err
		}
		part, err := s.cut(from, to)
		if err != nil {
			return err
		}
		// The user has chosen the inputs and outputs.
		if err := s.write(part.Document, out, graphfile.Options{ONNX: onnx.SaveOptions{AsIs: true}}); err != nil {
			return err
		}
		if len(from) > 0 && part.Note() != "" {
			say(s.command, part.Note())
		}
		s.mention(part.Document.Check(s.options).Problems)
		return report(s.command, map[string]string{"wrote": out}, func() string { return "" })
	})
	lists.flags = command.Flags()
	lists.declare("from", "start at each `ID` that follows (default: the graph's inputs)")
	lists.declare("to", "end at each `ID` that follows (default: the graph's outputs)")
	command.Flags().StringVarP(&out, "out", "o", "", "write the part to `OUT`, a .json or .onnx file")
	return command
}

func (s *session) cut(from, to []string) (edit.Part, error) {
	outputs, err := s.find(to)
	var inputs []model.Target
	if err == nil && len(from) > 0 {
		inputs, err = s.find(from)
	}
	if err != nil {
		return edit.Part{}, fmt.Errorf("%s: %w", s.path, err)
	}
	return edit.Cut(s.Checked, inputs, outputs)
}
