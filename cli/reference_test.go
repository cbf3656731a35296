package cli

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
)

var update = flag.Bool("update", false, "rewrite docs/operations.md from the registry")

// generatedMark ends the part of the page that is written by hand.
const generatedMark = "<!-- The rest is generated from the registry: go test ./cli -run Reference -update -->\n"

func TestOperationsReferenceIsUpToDate(t *testing.T) {
	const path = "../docs/operations.md"
	page := readFile(t, path)
	preamble, _, _ := strings.Cut(page, generatedMark)
	want := preamble + generatedMark + reference()
	if *update {
		writeFile(t, path, want)
	} else if page != want {
		t.Errorf("%s is out of date: run go test ./cli -run Reference -update", path)
	}
}

func reference() string {
	var page strings.Builder
	family := ""
	for _, def := range ops.Defs() {
		if def.Family == testFamily {
			continue
		}
		if def.Family != family {
			family = def.Family
			fmt.Fprintf(&page, "\n## %s\n\n| Op | Inputs | Attributes (default) | Does |\n|---|---|---|---|\n", family)
		}
		op := describe(def)
		var inputs, attrs []string
		for _, port := range op.Inputs {
			inputs = append(inputs, port.label())
		}
		for _, attr := range op.Attrs {
			attrs = append(attrs, fmt.Sprintf("`%s`%s: %s", attr.Name, attr.note(), attr.Help))
		}
		does := op.Help
		if len(op.Outputs) > 0 {
			does += " Outputs: " + strings.Join(op.Outputs, ", ") + "."
		}
		if rule, known := grad.Lookup(op.Name); known && rule.Backward == nil && len(inputs) > 0 {
			does += " *Flat.*"
		}
		cells := []string{"`" + op.Name + "`", strings.Join(inputs, ", "), strings.Join(attrs, "<br>"), does}
		for _, cell := range cells {
			page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		page.WriteString("|\n")
	}
	return page.String()
}

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var page string
	for _, path := range pages {
		page += readFile(t, path)
	}
	for _, command := range rootCommand(nil).Commands() {
		if !strings.Contains(page, "`"+command.Name()) && !strings.Contains(page, "gradwire "+command.Name()) {
			t.Errorf("the manual lacks %s", command.Name())
		}
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(page, "--"+f.Name) {
				t.Errorf("the manual lacks %s --%s", command.Name(), f.Name)
			}
		})
	}
}
