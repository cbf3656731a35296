package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const commandsMark = "<!-- The rest is generated from the commands: go test ./cli -run Reference -update -->\n"

// explainedIn has the page that says more about a command.
var explainedIn = map[string]string{
	"debug": "[Debugger](debugger.md)", "compare": "[Debugger](debugger.md)", "train": "[Training](training.md)",
	"profile": "[Profiler](profiler.md)", "bench": "[Profiler](profiler.md)", "devices": "[CUDA](cuda.md)",
	"convert": "[ONNX export](onnx-export.md)", "ops": "[Operations](operations.md)", "schema": "[Graph file](file-format.md)",
	"grad": "[Gradients](#gradients)", "gradcheck": "[Gradients](#gradients)", "extract": "[Surgery](surgery.md)",
}

func TestCommandsReferenceIsUpToDate(t *testing.T) {
	expectGenerated(t, "../docs/commands.md", commandsMark, commandsReference())
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := guided(rootCommand(nil))
	for _, command := range append(root.Commands(), root) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
}

func commandsReference() string {
	shared := graphCommand(&cobra.Command{}, nil).Flags()
	page := "\n## Reference\n\nEvery command that takes a graph has these flags.\n" + flagTable(shared,
		func(*pflag.Flag) bool { return true })
	for _, command := range guided(rootCommand(nil)).Commands() {
		page += fmt.Sprintf("\n### %s\n\n`gradwire %s`: %s%s.", command.Name(),
			command.Use, strings.ToLower(command.Short[:1]), command.Short[1:])
		if link := explainedIn[command.Name()]; link != "" {
			page += " See " + link + "."
		}
		page += "\n\n```sh" + strings.ReplaceAll("\n"+command.Example, "\n  ", "\n") + "\n```\n"
		page += flagTable(command.Flags(), func(f *pflag.Flag) bool { return shared.Lookup(f.Name) == nil })
	}
	return page
}

func flagTable(flags *pflag.FlagSet, listed func(*pflag.Flag) bool) (rows string) {
	flags.VisitAll(func(f *pflag.Flag) {
		value, does := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			does += " (default: " + f.DefValue + ")"
		}
		if escape := strings.NewReplacer("|", `\|`).Replace; listed(f) {
			rows += fmt.Sprintf("| `%s` | %s |\n", escape(name), escape(does))
		}
	})
	if rows == "" {
		return ""
	}
	return "\n| Flag | Does |\n|---|---|\n" + rows
}
