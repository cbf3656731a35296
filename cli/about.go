package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Example: "  gradwire version --json",
		RunE: doing(func(_ context.Context, command *cobra.Command, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			document := map[string]string{"version": assets.Version, "go": runtime.Version(), "platform": platform}
			return report(command, document, func() string {
				return fmt.Sprintf("gradwire %s (%s, %s)\n", assets.Version, runtime.Version(), platform)
			})
		}),
	}
}

type opReport struct {
	Name    string       `json:"name"`
	Family  string       `json:"family"`
	Help    string       `json:"help"`
	Inputs  []portReport `json:"inputs"`
	Attrs   []attrReport `json:"attrs"`
	Outputs []string     `json:"outputs,omitempty"`
}

type portReport struct {
	Name     string `json:"name"`
	Accepts  string `json:"accepts"`
	Optional bool   `json:"optional,omitempty"`
	Variadic bool   `json:"variadic,omitempty"`
}

type attrReport struct {
	Name     string          `json:"name"`
	Kind     string          `json:"kind"`
	Help     string          `json:"help"`
	Default  json.RawMessage `json:"default,omitempty"`
	Required bool            `json:"required,omitempty"`
}

func describe(def *ops.Def) opReport {
	op := opReport{def.Name, def.Family, def.Help, []portReport{}, []attrReport{}, def.Outputs}
	for _, port := range def.Inputs {
		op.Inputs = append(op.Inputs, portReport{port.Name, port.Accepts.String(), port.Optional, port.Variadic})
	}
	for _, attr := range def.Attrs {
		described := attrReport{Name: attr.Name, Kind: attr.Kind.String(), Help: attr.Help, Required: attr.Required}
		if attr.Default != nil {
			described.Default = notation.FormatAttr(attr.Default)
		}
		op.Attrs = append(op.Attrs, described)
	}
	return op
}

// label marks a port that is optional with "?", and one that repeats with "...".
func (p portReport) label() string {
	switch {
	case p.Variadic:
		return p.Name + "..."
	case p.Optional:
		return p.Name + "?"
	}
	return p.Name
}

// note says whether the attribute is needed, or what it is by default.
func (a attrReport) note() string {
	switch {
	case a.Required:
		return " (required)"
	case a.Default != nil:
		return fmt.Sprintf(" (%s)", a.Default)
	}
	return ""
}

func opsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "ops [NAME]", Short: "List the registered ops, or describe one", Args: cobra.MaximumNArgs(1),
		Example: "  gradwire ops convolution\n  gradwire ops --json",
		RunE: doing(func(_ context.Context, command *cobra.Command, args []string) error {
			defs := ops.Defs()
			if len(args) == 1 {
				def, err := ops.Lookup(args[0])
				if err != nil {
					return err
				}
				defs = []*ops.Def{def}
			}
			var list []opReport
			var summary, details [][]string
			for _, def := range defs {
				list, summary = append(list, describe(def)), append(summary, []string{def.Name, def.Family, def.Help})
			}
			if len(args) == 1 {
				for _, port := range list[0].Inputs {
					details = append(details, []string{"  input", port.label(), port.Accepts})
				}
				for _, attr := range list[0].Attrs {
					details = append(details, []string{"  attribute", attr.Name + attr.note(), attr.Kind + ": " + attr.Help})
				}
			}
			return report(command, map[string][]opReport{"ops": list}, func() string { return table(summary) + table(details) })
		}),
	}
}
