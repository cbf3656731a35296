package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// moreExamples follow the one that a command gives itself, by its name.
var moreExamples = map[string][]string{
	"gradwire": {
		"gradwire model.onnx                                  # open it in the editor",
		"gradwire check model.onnx                            # list its types and problems",
		"gradwire run model.onnx --inputs batch.npz           # compute its outputs",
		"gradwire debug model.onnx --inputs batch.npz         # find where a NaN starts",
		"gradwire profile model.onnx --fill random            # find the slowest layer",
	},
	"check":     {"gradwire check model.onnx --inputs batch.npz --json"},
	"run":       {"gradwire run model.onnx --fill random --dim batch=8 --json"},
	"grad":      {"gradwire grad graph.json --of loss --wrt x -o saliency.json"},
	"gradcheck": {"gradwire gradcheck graph.json --of loss --wrt logits --inputs batch.npz"},
	"convert":   {"gradwire convert graph.json model.onnx", "gradwire convert model.onnx picture.svg"},
	"bench":     {"gradwire bench model.onnx --fill random --dim batch=32 --threads 1 --json"},
	"devices":   {"gradwire devices", "gradwire devices --json"},
	"ops":       {"gradwire ops --json"},
	"help":      {"gradwire help train"},
	"schema":    {"gradwire schema > gradwire.schema.json"},
	"version":   {"gradwire version --json"},
	"completion": {
		"gradwire completion bash > ~/.local/share/bash-completion/completions/gradwire",
		"gradwire completion fish > ~/.config/fish/completions/gradwire.fish",
	},
}

const (
	filesHelp = "FILE is a graph file or an ONNX model."
	idHelp    = `An ID is a node's id, an output's name, or a path into a body such as ["loop","next"].`
	rootHelp  = "\n\n" + filesHelp + " The exit status is 0, or 1 for a problem in the graph\nor its data, or 2 for wrong usage."
)

// guided adds help and completion to every command. It comes after SetOut, since the completion command keeps the stream that it finds.
func guided(root *cobra.Command) *cobra.Command {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	root.SetFlagErrorFunc(explainFlag)
	root.PersistentPreRunE = needsFlags
	for _, command := range append(root.Commands(), root) {
		addHelp(command)
		if command.Name() != "help" {
			addCompletion(command)
		}
	}
	return root
}

// addHelp completes what --help says of a command.
func addHelp(command *cobra.Command) {
	for _, line := range moreExamples[command.Name()] {
		command.Example = strings.TrimPrefix(command.Example+"\n  "+line, "\n")
	}
	switch {
	case !command.HasParent():
		command.Long += rootHelp
	case command.Name() == "completion":
		command.Short = "Print the script that completes commands, files, ops and ids in a shell"
		command.Long = command.Short + "."
		command.RunE = func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(command, "shell", args[0])
			}
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
		command.Args = cobra.ArbitraryArgs
	case command.Name() == "help":
		command.Args = func(help *cobra.Command, args []string) error {
			if found, _, _ := help.Root().Find(args); len(args) > 0 && !found.HasParent() {
				return unknownCommand(found, "command", args[0])
			}
			return nil
		}
	case takesGraph(command) && command.Long == "":
		command.Long = command.Short + "."
		if strings.Contains(command.Use, "FILE") {
			command.Long += "\n\n" + filesHelp
		}
		if strings.Contains(command.Flags().FlagUsages(), " ID ") {
			command.Long += "\n" + idHelp
		}
	}
}

func takesGraph(command *cobra.Command) bool { return command.Flags().Lookup("fill") != nil }
