package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

type cleanReport struct {
	Unused  []model.WeightsFile `json:"unused"`
	Removed []model.WeightsFile `json:"removed"`
}

func cleanCommand() *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use: "clean FOLDER", Short: "Remove the weights files that no graph in a folder names",
		Long: "Remove the weights files that no graph in a folder names, which earlier saves have left. A graph in place of FOLDER\n" +
			"stands for its folder. A graph that is kept elsewhere, as in version control, may still name one of those files.",
		Example: "  gradwire clean . --dry-run",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("clean takes one FOLDER, such as . for this one, not %d", len(args))
			}
			return nil
		},
		RunE: doing(func(_ context.Context, command *cobra.Command, args []string) error {
			return clean(command, args[0], dryRun)
		}),
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "list the files, and remove none")
	return command
}

func clean(command *cobra.Command, folder string, dryRun bool) error {
	info, err := os.Stat(folder)
	if err != nil {
		return fmt.Errorf("there is no folder %s", folder)
	}
	if !info.IsDir() {
		if folder, err = model.Folder(folder); err != nil {
			return err
		}
	}
	found := cleanReport{Removed: []model.WeightsFile{}}
	if found.Unused, err = model.FindUnusedWeights(folder); err == nil && !dryRun {
		found.Removed, err = model.RemoveUnusedWeights(folder, found.Unused)
	}
	if err != nil {
		return err
	}
	return report(command, found, func() string {
		if len(found.Unused) == 0 {
			return "no weights file is unused\n"
		}
		var text strings.Builder
		for _, f := range found.Unused {
			switch {
			case dryRun:
				fmt.Fprintf(&text, "unused %s (%s)\n", f.Name, humanize.Bytes(f.Bytes))
			case slices.Contains(found.Removed, f):
				fmt.Fprintf(&text, "removed %s (%s)\n", f.Name, humanize.Bytes(f.Bytes))
			default:
				fmt.Fprintf(&text, "left %s, which %s\n", f.Name, graphfile.WhyLeft)
			}
		}
		return text.String()
	})
}

// offerToClean follows the saving of a graph at path.
func offerToClean(command *cobra.Command, path string) {
	folder, err := model.Folder(path)
	if err != nil {
		return
	}
	if unused, _ := model.FindUnusedWeights(folder); len(unused) > 0 { // the save has succeeded regardless
		say(command, fmt.Sprintf("the folder has %s that no graph in it names: to free the space, run 'gradwire clean %s'",
			graphfile.DescribeWeights(unused), path))
	}
}
