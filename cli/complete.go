package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

var (
	graphExtensions  = []string{".json", ".onnx"}
	arrayExtensions  = []string{".npz", ".safetensors"}
	resultExtensions = []string{".npz", ".safetensors", ".npy", ".csv"}
)

// addCompletion tells the shell what a command's arguments and flags take.
func addCompletion(command *cobra.Command) {
	switch {
	case command.Name() == "ops":
		command.ValidArgsFunction = byPosition(completeOps)
	case command.Name() == "convert":
		command.ValidArgsFunction = byPosition(files(graphExtensions...), files(slices.Concat(graphfile.Extensions(), arrayExtensions)...))
	case command.Name() == "clean":
		command.ValidArgsFunction = byPosition(cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	case takesGraph(command):
		command.ValidArgsFunction = byPosition(files(graphExtensions...))
	case !command.HasParent():
		// Asking the shell to filter files would hide the commands' names.
		command.ValidArgsFunction = byPosition(func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(matchingFiles(typed, graphExtensions), typed)
		})
	case !command.HasSubCommands():
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, has := command.GetFlagCompletionFunc(flag.Name); !has && flag.NoOptDefVal == "" {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(flag.Name, flagCompleter(flag)))
		}
	})
}

// flagCompleter goes by the word that stands for the flag's value in the help, so that a new flag needs no entry here.
func flagCompleter(flag *pflag.Flag) cobra.CompletionFunc {
	switch value, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "device":
		return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(deviceNames(), typed)
		}
	case value == "REFERENCE":
		return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			kinds := []string{"float64", "float16", "bfloat16", "optimized"}
			return offer(slices.Concat(kinds, deviceNames(), matchingFiles(typed, arrayExtensions)), typed)
		}
	case strings.HasPrefix(value, "NAME=") && strings.Contains(value, "|"):
		return fromGraph(func(doc *model.Document, typed string) []string {
			return assignments(doc, typed, func(string) []string { return strings.Split(value[len("NAME="):], "|") })
		})
	case strings.Contains(value, "|"):
		return cobra.FixedCompletions(strings.Split(value, "|"), cobra.ShellCompDirectiveNoFileComp)
	case value == "ID":
		return fromGraph(ids)
	case value == "GROUP":
		return fromGraph(groups)
	case flag.Name == "dim":
		return fromGraph(dimensions)
	case strings.HasPrefix(value, "NAME="):
		var values func(string) []string
		if value == "NAME=PATH" {
			values = func(typed string) []string { return matchingFiles(typed, feed.Extensions()) }
		}
		return fromGraph(func(doc *model.Document, typed string) []string { return assignments(doc, typed, values) })
	case value == "FOLDER":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case value == "PATH":
		return files(arrayExtensions...)
	case flag.Name == "save":
		return files(resultExtensions...)
	case flag.Name == "out":
		return files(graphExtensions...)
	case strings.HasPrefix(value, "OUT."):
		return files(filepath.Ext(value))
	case value == "OUT":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.NoFileCompletions
}

func byPosition(completers ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completers[len(args)](command, args, typed)
	}
}

// files leaves the listing to the shell.
func files(extensions ...string) cobra.CompletionFunc {
	var bare []string
	for _, extension := range extensions {
		bare = append(bare, extension[1:])
	}
	return cobra.FixedCompletions(bare, cobra.ShellCompDirectiveFilterFileExt)
}

// matchingFiles lists the folders, and the files with those extensions, beside a path that is being typed.
func matchingFiles(typed string, extensions []string) (paths []string) {
	folder, _ := filepath.Split(typed)
	entries, _ := os.ReadDir(folder + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.':
		case entry.IsDir():
			paths = append(paths, folder+name+"/")
		case hasExtension(name, extensions...):
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// offer keeps the words that begin as typed. Some shells' scripts expand what
// they are offered, so a word from a file that could act there is left out.
func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool {
		return word == "" || !strings.HasPrefix(word, typed) || printable(word) != word || strings.ContainsAny(word, "$`<>")
	})
	slices.Sort(words)
	words = slices.Compact(words)
	if len(words) == 1 && strings.ContainsAny(words[0][len(words[0])-1:], "=/") {
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func completeOps(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, def := range ops.Defs() {
		names = append(names, cobra.CompletionWithDesc(def.Name, def.Help))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func deviceNames() (names []string) {
	for _, framework := range engine.Frameworks() {
		hardware, _ := framework.Hardware() // one that cannot be used has none
		for _, h := range hardware {
			names = append(names, h.ID)
		}
	}
	return names
}

// fromGraph completes with words from the command's FILE, if that has been typed and opens.
func fromGraph(words func(doc *model.Document, typed string) []string) cobra.CompletionFunc {
	const patience = 5 * time.Second
	return func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if len(args) > 0 {
			if doc, _, err := graphfile.Open(ctx, args[0], nil); err == nil {
				return offer(words(doc, typed), typed)
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

func ids(doc *model.Document, _ string) (found []string) {
	doc.Walk(func(n *model.Node) { found = append(append(found, n.ID), n.OutputNames...) })
	for _, output := range doc.Outputs {
		found = append(found, output.Name)
	}
	return found
}

func groups(doc *model.Document, _ string) (found []string) {
	for _, n := range doc.Nodes {
		for end, c := range n.Group + "/" {
			if c == '/' {
				found = append(found, n.Group[:end])
			}
		}
	}
	return found
}

func dimensions(doc *model.Document, _ string) (found []string) {
	for _, name := range dimensionNames(doc) {
		found = append(found, name+"=")
	}
	return found
}

// assignments offers the variables that are not parameters, or any that is being typed, and after one its values. values may be nil.
func assignments(doc *model.Document, typed string, values func(typed string) []string) (found []string) {
	doc.Walk(func(n *model.Node) {
		switch value, named := strings.CutPrefix(typed, n.ID+"="); {
		case !n.Feedable():
		case named && values != nil:
			for _, word := range values(value) {
				found = append(found, n.ID+"="+word)
			}
		case typed != "" || string(n.Attrs["trainable"]) != "true":
			found = append(found, n.ID+"=")
		}
	})
	return found
}
