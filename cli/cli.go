// Package cli is the gradwire command line. It needs no display and no cgo.
//
// Results go to standard output and messages to standard error. The exit status
// is 0, or 1 for a problem in the graph or its data, or 2 for wrong usage.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
)

// Window opens the editor on a file, or on its start page if path is empty, and returns when it closes.
type Window func(path string) error

// Main runs the command in os.Args and exits. A program that has registered
// ops of its own can call it to get every command with them. window may be nil.
func Main(window Window) {
	memory.Confine()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr, window))
}

// failure is an error met in doing a command, as against one in how it was typed.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// usageError is wrong usage that only doing the command could find.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func run(args []string, stdout, stderr io.Writer, window Window) int {
	mapped.Enable()
	root := rootCommand(window)
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := guided(root).ExecuteC()
	if err == nil {
		return 0
	}
	say(root, err.Error())
	if _, failed := errors.AsType[failure](err); failed {
		return 1
	}
	root.PrintErrf("Run '%s --help' for usage.\n", command.CommandPath())
	return 2
}

// say writes messages to standard error.
func say(command *cobra.Command, messages ...string) {
	for _, message := range messages {
		for line := range strings.SplitSeq(message, "\n") {
			command.PrintErrln("gradwire: " + printable(line))
		}
	}
}

// printable keeps text from a file from acting on the terminal.
func printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// doing adapts the work of a command. Ctrl+C cancels its context, and a second one ends the program.
func doing(work func(ctx context.Context, command *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		context.AfterFunc(ctx, stop)
		err := work(ctx, command, args)
		if _, misused := errors.AsType[usageError](err); err == nil || misused {
			return err
		}
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		return failure{err}
	}
}

func rootCommand(window Window) *cobra.Command {
	root := &cobra.Command{
		Use:   "gradwire [FILE]",
		Short: "Edit, differentiate, run and debug tensor graphs",
		Long: "Gradwire edits, differentiates, runs and debugs tensor graphs.\n\n" +
			"With no command it opens the editor, on FILE or on its start page. The commands need no display.\n\n" +
			filesHelp + " The exit status is 0, or 1 for a problem in the graph\nor its data, or 2 for wrong usage.",
		Example: `  gradwire model.onnx                                  # open it in the editor
  gradwire check model.onnx                            # list its types and problems
  gradwire run model.onnx --inputs batch.npz           # compute its outputs
  gradwire debug model.onnx --inputs batch.npz         # find where a NaN starts
  gradwire profile model.onnx --fill random            # find the slowest layer`,
		Version:       assets.Version,
		SilenceErrors: true, SilenceUsage: true,
		Args: func(root *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			switch _, err := os.Stat(args[0]); {
			case err != nil && !strings.ContainsAny(args[0], `./\`):
				return unknownCommand(root, "command", args[0])
			case len(args) > 1:
				return errors.New("the editor opens one FILE; a command comes first, as in 'gradwire run FILE'")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if window == nil {
				return errors.New("this build has no window: give a command, or build without -tags nogui")
			}
			if err := window(strings.Join(args, "")); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	root.PersistentFlags().Bool("json", false, "print one JSON document")
	root.AddCommand(
		checkCommand(), runCommand(), convertCommand(), extractCommand(), cleanCommand(), gradCommand(), gradcheckCommand(),
		trainCommand(), debugCommand(), compareCommand(), benchCommand(), profileCommand(), devicesCommand(), opsCommand(), schemaCommand(),
		versionCommand())
	return root
}
