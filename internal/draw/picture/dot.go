package picture

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// dotEscapes keeps text from being read as a label's escapes or entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string { return dotEscapes.Replace(visible(text)) }

// DOT writes the graph in Graphviz's language. Nodes are numbered, and their ids are labels.
func DOT(w io.Writer, checked *model.Checked) error {
	numbers := make(map[*model.Entry]int, len(checked.Entries))
	for i, e := range checked.Entries {
		numbers[e] = i
	}
	var nodes, edges bytes.Buffer
	edge := func(s *model.Scope, ref model.Ref, to *model.Entry, attrs string) {
		if from := s.Resolve(ref.Node); from != nil {
			fmt.Fprintf(&edges, "  n%d -> n%d%s;\n", numbers[from], numbers[to], attrs)
		}
	}
	notes := 0
	var write func(s *model.Scope, indent string)
	write = func(s *model.Scope, indent string) {
		for _, note := range s.Body.Notes {
			lines := strings.Split(note.Text, "\n")
			for i := range lines {
				lines[i] = dotText(lines[i])
			}
			fmt.Fprintf(&nodes, "%snote%d [shape=note, style=solid, label=\"%s\\l\"];\n", indent, notes, strings.Join(lines, `\l`))
			notes++
		}
		for _, e := range s.Entries {
			style := ""
			if e.Cause != nil && !e.Blocked() {
				style = fmt.Sprintf(`, color=red, tooltip="%s"`, dotText(e.Cause.Message))
			}
			fmt.Fprintf(&nodes, "%sn%d [label=\"%s\\n%s\"%s];\n", indent, numbers[e], dotText(e.Node.ID), dotText(caption(e)), style)
			for _, ref := range e.Node.Inputs {
				edge(s, ref, e, "")
			}
			for i, body := range e.Bodies {
				fmt.Fprintf(&nodes, "%ssubgraph cluster_%d_%d {\n%s  label=\"%s: %s\";\n",
					indent, numbers[e], i, indent, dotText(e.Node.ID), bodyTitle(body))
				write(body, indent+"  ")
				nodes.WriteString(indent + "}\n")
				edge(body, body.Body.Condition, e, " [style=dotted]")
				for _, ref := range body.Body.Outputs {
					edge(body, ref, e, " [style=dashed]")
				}
			}
		}
	}
	write(checked.Top, "  ")
	_, err := fmt.Fprintf(w, "digraph {\n  rankdir=LR;\n  node [shape=box, style=rounded, fontname=\"sans-serif\"];\n%s%s}\n",
		&nodes, &edges)
	return err
}
