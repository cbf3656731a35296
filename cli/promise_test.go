package cli

import (
	"fmt"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/test/apicheck"
	"github.com/gradwire/gradwire/ops"
)

func TestCommandsAndFlagsKeepTheirPromises(t *testing.T) {
	var facts []string
	for _, command := range rootCommand(nil).Commands() {
		facts = append(facts, command.Name())
		note := func(f *pflag.Flag) {
			facts = append(facts, fmt.Sprintf("%s --%s %s = %q", command.Name(), f.Name, f.Value.Type(), f.DefValue))
			if f.Shorthand != "" {
				facts = append(facts, fmt.Sprintf("%s -%s is --%s", command.Name(), f.Shorthand, f.Name))
			}
		}
		command.LocalFlags().VisitAll(note)
		command.InheritedFlags().VisitAll(note)
	}
	apicheck.Keep(t, "../api/commands.txt", facts)
}

// Saved graphs name ops, ports by position, and attributes, and rely on their defaults.
func TestOpsKeepTheirPromises(t *testing.T) {
	var facts []string
	for _, def := range ops.Defs() {
		if def.Family == testFamily {
			continue
		}
		facts = append(facts, def.Name)
		for i, port := range def.Inputs {
			facts = append(facts, fmt.Sprintf("%s input %d is %s", def.Name, i, port.Name))
		}
		for i, output := range def.Outputs {
			facts = append(facts, fmt.Sprintf("%s output %d is %s", def.Name, i, output))
		}
		for _, attr := range def.Attrs {
			fact := fmt.Sprintf("%s attribute %s: %v", def.Name, attr.Name, attr.Kind)
			if attr.Default != nil {
				fact += " = " + string(notation.FormatAttr(attr.Default))
			}
			facts = append(facts, fact)
		}
	}
	apicheck.Keep(t, "../api/ops.txt", facts)
}
