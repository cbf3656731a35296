package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

// The headings that a flag can have in --help. A command's own flags come first, under none.
const (
	headingKey       = "heading"
	optimizerHeading = "Optimiser"
	graphHeading     = "Inputs and device"
)

// fileUnder gives a heading to the flags that declare adds.
func fileUnder(command *cobra.Command, heading string, declare func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	declare(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{headingKey: {heading}} })
	command.Flags().AddFlagSet(flags)
}

// printUsage is cobra's usage with the flags under their headings.
func printUsage(command *cobra.Command) error {
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", command.UseLine(), command.Example)
	for _, heading := range []string{"", optimizerHeading, graphHeading} {
		flags := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		add := func(flag *pflag.Flag) {
			if strings.Join(flag.Annotations[headingKey], "") == heading {
				flags.AddFlag(flag)
			}
		}
		command.LocalFlags().VisitAll(add)
		command.InheritedFlags().VisitAll(add)
		if flags.HasAvailableFlags() {
			text += fmt.Sprintf("\n%s:\n%s", cmp.Or(heading, "Flags"), flags.FlagUsages())
		}
	}
	_, err := fmt.Fprint(command.OutOrStderr(), text)
	return err
}

// explainFlag rewords pflag's errors, which speak of Go.
func explainFlag(command *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		if !command.HasParent() {
			return fmt.Errorf("%w; a command comes first, as in 'gradwire run FILE'", err)
		}
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("%w%s", err, humanize.Suggest("--"+unknown.GetSpecifiedName(), names))
	}
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is too large for --%s", invalid.GetValue(), invalid.GetFlag().Name)
	}
	kinds := map[string]string{"int": "a whole number", "int64": "a whole number", "float64": "a number", "bool": "true or false"}
	if kind := kinds[invalid.GetFlag().Value.Type()]; kind != "" {
		return fmt.Errorf("--%s takes %s, not %q", invalid.GetFlag().Name, kind, invalid.GetValue())
	}
	return err
}

// needsFlags names the required flags that are missing as they are typed.
func needsFlags(command *cobra.Command, _ []string) error {
	var missing []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); flag.Annotations[cobra.BashCompOneRequiredFlag] != nil && !flag.Changed {
			missing = append(missing, "--"+flag.Name+" "+value)
		}
	})
	if len(missing) > 0 {
		return fmt.Errorf("%s needs %s", command.Name(), strings.Join(missing, " and "))
	}
	return nil
}

// unknownCommand is the error for a word that names none of parent's commands.
func unknownCommand(parent *cobra.Command, what, word string) error {
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("unknown %s %q%s", what, word, humanize.Suggest(word, names))
}

const (
	filesHelp = "FILE is a graph file or an ONNX model."
	idHelp    = `An ID is a node's id, an output's name, or a path into a body such as ["loop","next"].`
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
	switch {
	case command.Name() == "completion":
		command.Short = "Print the script that completes commands, files, ops and ids in a shell"
		command.Long = command.Short + "."
		command.Example = "  gradwire completion bash > ~/.local/share/bash-completion/completions/gradwire\n" +
			"  gradwire completion fish > ~/.config/fish/completions/gradwire.fish"
		command.RunE = func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(command, "shell", args[0])
			}
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
		command.Args = cobra.ArbitraryArgs
	case command.Name() == "help":
		command.Example = "  gradwire help train"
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
