// Package doctest lets tests write documents in a few lines, and run them.
//
// Statements end at a newline or a semicolon:
//
//	ID = OP INPUT... {ATTRS} = VALUE   a node; all after OP is optional
//	do ... end                         a body of the node before
//	if REF                             a loop's condition
//	out REF...                         outputs, each as REF or NAME=REF
//
// A reference is ID, ID:OUTPUT, or _ for an input left unwired. The op "weight"
// is short for a trainable variable, and "int" for an int64 constant.
package doctest

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Parse returns the document that source describes.
func Parse(tb testing.TB, source string) *model.Document {
	tb.Helper()
	doc := &model.Document{}
	open := []*model.Body{&doc.Body}
	for statement := range strings.FieldsFuncSeq(source, func(c rune) bool { return c == '\n' || c == ';' }) {
		body := open[len(open)-1]
		switch words := strings.Fields(statement); {
		case len(words) == 0:
		case words[0] == "do":
			owner, inner := body.Nodes[len(body.Nodes)-1], &model.Body{}
			owner.Bodies, open = append(owner.Bodies, inner), append(open, inner)
		case words[0] == "end":
			open = open[:len(open)-1]
		case words[0] == "if":
			body.Condition = refs(words[1:])[0]
		case words[0] == "out":
			body.Outputs = append(body.Outputs, refs(words[1:])...)
		default:
			body.Nodes = append(body.Nodes, node(tb, statement))
		}
	}
	return doc
}

func node(tb testing.TB, statement string) *model.Node {
	tb.Helper()
	id, rest, _ := strings.Cut(statement, " = ")
	rest, value, hasValue := strings.Cut(rest, " = ")
	rest, attrs, hasAttrs := strings.Cut(rest, "{")
	words := strings.Fields(rest)
	n := &model.Node{ID: strings.TrimSpace(id), Op: words[0], Inputs: refs(words[1:]), Attrs: map[string]json.RawMessage{}}
	var err error
	if hasAttrs {
		err = json.Unmarshal([]byte("{"+attrs), &n.Attrs)
	}
	if hasValue && err == nil {
		n.Value, err = model.TextLiteral([]byte(value))
	}
	if err != nil {
		tb.Fatalf("%s: %v", statement, err)
	}
	switch n.Op {
	case "weight":
		n.Op, n.Attrs["trainable"] = "variable", json.RawMessage("true")
	case "int":
		n.Op, n.Attrs["dtype"] = "constant", notation.Quote("int64")
	}
	return n
}

func refs(words []string) (refs []model.Ref) {
	for _, word := range words {
		var ref model.Ref
		if name, rest, named := strings.Cut(word, "="); named {
			ref.Name, word = name, rest
		}
		id, output, _ := strings.Cut(word, ":")
		if ref.Output, _ = strconv.Atoi(output); id != "_" { // left out, it is 0
			ref.Node = id
		}
		refs = append(refs, ref)
	}
	return refs
}

// Values has the elements of each output under its name.
type Values map[string][]float64

// Run returns the values that ids name, or the outputs of a graph that must have no problems or warnings.
func Run(tb testing.TB, checked *model.Checked, ids ...string) Values {
	tb.Helper()
	var targets []model.Target
	for _, id := range ids {
		target, err := checked.Find(id)
		if err != nil {
			tb.Fatal(err)
		}
		targets = append(targets, target)
	}
	if len(ids) == 0 {
		if found := slices.Concat(checked.Problems, checked.Warnings); len(found) > 0 {
			tb.Fatalf("%v in\n%s", found, checked.Document.Encode())
		}
		targets = checked.Outputs()
	}
	values := make([]ops.Value, len(targets))
	for i, target := range targets {
		var err error
		if values[i], err = target.Value(); err != nil {
			tb.Fatal(err)
		}
	}
	results, err := engine.Evaluate(tb.Context(), checked.Feeds, values...)
	if err != nil {
		tb.Fatal(err)
	}
	got := Values{}
	for i, result := range results {
		elements := make([]float64, result.Len())
		for k := range elements {
			elements[k] = result.Float(k)
		}
		got[targets[i].Name] = elements
	}
	return got
}

// Expect fails the test unless doc has exactly these outputs, to float32's precision.
func Expect(tb testing.TB, doc *model.Document, want Values) {
	tb.Helper()
	Run(tb, doc.Check(model.Options{})).Expect(tb, want)
}

// Expect fails the test unless got is want, to float32's precision.
func (got Values) Expect(tb testing.TB, want Values) {
	tb.Helper()
	same := len(got) == len(want)
	for name, elements := range want {
		same = same && got[name] != nil &&
			slices.EqualFunc(got[name], elements, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(1+math.Abs(b)) })
	}
	if !same {
		tb.Errorf("got %v, want %v", got, want)
	}
}

// ExpectError fails the test unless err says want.
func ExpectError(tb testing.TB, err error, want string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		tb.Errorf("got the error %v, want one with %q", err, want)
	}
}
