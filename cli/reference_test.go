package cli

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/operations.md and docs/commands.md")

// generatedMark ends the part of the page that is written by hand.
const generatedMark = "<!-- The rest is generated from the registry: go test ./cli -run Reference -update -->\n"

func TestOperationsReferenceIsUpToDate(t *testing.T) {
	expectGenerated(t, "../docs/operations.md", generatedMark, reference())
}

// expectGenerated compares what follows mark in a page, or with -update rewrites it.
func expectGenerated(t *testing.T, path, mark, generated string) {
	t.Helper()
	page := readFile(t, path)
	preamble, _, _ := strings.Cut(page, mark)
	want := preamble + mark + generated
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
