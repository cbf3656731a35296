package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

type checkReport struct {
	Nodes    []checkedNode `json:"nodes"`
	Problems []problem     `json:"problems"`
	Warnings []problem     `json:"warnings"`
}

type checkedNode struct {
	ID      string          `json:"id"`
	Path    json.RawMessage `json:"path,omitempty"`
	Op      string          `json:"op"`
	Types   []valueType     `json:"types"`
	Blocked bool            `json:"blocked,omitempty"`
}

type valueType struct {
	DType string `json:"dtype"`
	// Shape has null for a size that is known only at run time.
	Shape []*int `json:"shape"`
	Stack int    `json:"stack,omitempty"`
}

type problem struct {
	Node    string          `json:"node"`
	Path    json.RawMessage `json:"path,omitempty"`
	Message string          `json:"message"`
}

func checkCommand() *cobra.Command {
	return graphCommand(&cobra.Command{
		Use: "check FILE", Short: "List each node's types, and the graph's problems",
		Example: "  gradwire check graph.json --dim batch=32\n  gradwire check model.onnx --inputs batch.npz --json",
	}, func(s *session) error {
		found := checkReport{[]checkedNode{}, problemsOf(s.Problems), problemsOf(s.Warnings)}
		var rows [][]string
		for _, e := range s.Entries {
			node := checkedNode{e.Node.ID, pathOf(e), e.Node.Op, []valueType{}, e.Blocked()}
			var words []string
			switch {
			case e.Op == nil && e.Blocked():
				words = []string{"blocked"}
			case e.Op == nil:
				words = []string{"problem"}
			default:
				for _, out := range e.Op.Call().Outputs {
					node.Types = append(node.Types, valueType{out.DType.String(), sizesOf(out.Shape), out.Stack})
					words = append(words, out.String())
				}
			}
			found.Nodes, rows = append(found.Nodes, node), append(rows, []string{e.Title(), e.Node.Op, strings.Join(words, ", ")})
		}
		if err := report(s.command, found, func() string { return table(rows) }); err != nil {
			return err
		}
		s.mention(s.Warnings)
		return s.problems()
	})
}

func sizesOf(shape tensor.Shape) []*int {
	sizes := make([]*int, len(shape))
	for axis, size := range shape {
		if size != tensor.Unknown {
			sizes[axis] = &size
		}
	}
	return sizes
}

func problemsOf(found []*model.Problem) []problem {
	problems := make([]problem, len(found))
	for i, p := range found {
		problems[i] = problem{p.ID, pathOf(p.Entry), p.Message}
	}
	return problems
}
