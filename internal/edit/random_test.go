package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const varied = `in = variable {"shape": ["batch", 2]}; w = weight = [[1, 2], [3, 4]]; h = matmul in w; d = dropout h
	parts = standardize d; size = shapeOf h; flat = reshape parts:0 size; odd = Wobble flat; past = neg odd; ` + shadowing

// monkey makes random edits.
type monkey struct {
	*rand.Rand
	checked *model.Checked
	scope   *model.Scope
	fed     map[string]*tensor.Tensor
}

func oneOf[T any](m *monkey, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *monkey) id() string { return oneOf(m, m.scope.Entries...).Node.ID }

func (m *monkey) ids() []string { return []string{m.id(), m.id(), m.id()}[:1+m.IntN(3)] }

// ref is mostly in sight, and sometimes missing or to a later output.
func (m *monkey) ref() model.Ref {
	return model.Ref{Node: oneOf(m, m.id(), m.id(), m.id(), oneOf(m, m.checked.Entries...).Node.ID), Output: m.IntN(9) / 8}
}

func (m *monkey) input() Input {
	e := oneOf(m, m.scope.Entries...)
	if captures := Captures(e.Node.Bodies...); len(captures) > 0 && m.IntN(2) == 0 {
		return Input{Node: e.Node.ID, Captured: oneOf(m, captures...)}
	}
	return Input{Node: oneOf(m, e.Node.ID, e.Node.ID, e.Node.ID, ""), Port: m.IntN(max(len(e.Node.Inputs), 1))}
}

// edits returns one edit of each kind. One that is refused gives nil.
func (m *monkey) edits() map[string]func() *model.Document {
	doc, place := m.checked.Document, m.scope.Place
	at := model.Position{X: float64(m.IntN(900)), Y: m.Float64() * 900}
	change := func(change func(*model.Node)) func() *model.Document {
		return func() *model.Document { return Change(doc, place, change, m.id()) }
	}
	chosen := Selection{m.ids(), []int{m.IntN(3)}}
	return map[string]func() *model.Document{
		"add":        func() *model.Document { d, _ := Add(doc, place, oneOf(m, ops.Defs()...).Name, at); return d },
		"add a loop": func() *model.Document { d, _ := Add(doc, place, oneOf(m, "while", "case", "variable"), at); return d },
		"wire":       func() *model.Document { return Wire(doc, place, m.ref(), m.input()) },
		"disconnect": func() *model.Document { return Disconnect(doc, place, m.id(), m.IntN(2)) },
		"insert": func() *model.Document {
			d, id := Add(doc, place, oneOf(m, "neg", "dropout", "cast"), at)
			d, _ = Insert(d, place, id, 0, 0, m.input())
			return d
		},
		"delete":  func() *model.Document { return Delete(doc, place, m.id()) },
		"rejoin":  func() *model.Document { return DeleteAndRejoin(m.scope, doc, m.ids()...) },
		"rename":  func() *model.Document { d, _ := Rename(doc, place, m.id(), oneOf(m, "k", "v", "x", "new")); return d },
		"same id": change(func(n *model.Node) { n.ID = m.id() }),
		"op":      change(func(n *model.Node) { n.Op = oneOf(m, "add", "neg", "Wobble", "variable") }),
		"types": change(func(n *model.Node) {
			n.Op, n.Types = "Wobble", []model.Type{{Shape: ops.Dims{{Name: oneOf(m, "batch", "n")}}}}
		}),
		"value": change(func(n *model.Node) { n.Value = number(m.IntN(3)) }),
		"attribute": change(func(n *model.Node) {
			SetAttr(n, "shape", json.RawMessage(oneOf(m, "[2]", `["batch", 2]`, `["n"]`, "null")))
		}),
		"position":  change(func(n *model.Node) { n.Position = &at }),
		"duplicate": func() *model.Document { d, _ := Duplicate(doc, place, chosen, at); return d },
		"paste": func() *model.Document {
			d, _, _ := Paste(doc, oneOf(m, nil, place), must(Copy(doc, place, chosen)), at)
			return d
		},
		"extract": func() *model.Document {
			part, err := Extract(m.checked, place, m.ids()...)
			if err != nil {
				return nil
			}
			d, _, _ := Paste(doc, nil, string(part.Encode()), at)
			return d
		},
		"move": func() *model.Document { return Move(doc, place, chosen, at) },
		"align": func() *model.Document {
			return Align(doc, place, oneOf(m, Alignments...),
				[]Box{{chosen, at, 9, 9}, {Selection{Nodes: m.ids()}, model.Position{}, 5, 5}})
		},
		"group":   func() *model.Document { d, _, _ := Group(doc, place, m.ids()...); return d },
		"ungroup": func() *model.Document { return Ungroup(doc, place, GroupOf(m.scope.Body, m.id())) },
		"rename group": func() *model.Document {
			d, _, _ := RenameGroup(doc, place, GroupOf(m.scope.Body, m.id()), "g")
			return d
		},
		"add note":     func() *model.Document { d, _ := AddNote(doc, place, model.Note{Text: "é\n", Position: at}); return d },
		"change note":  func() *model.Document { return ChangeNote(doc, place, 0, func(n *model.Note) { n.Width++ }) },
		"delete note":  func() *model.Document { return DeleteNotes(doc, place, 0) },
		"output":       func() *model.Document { return SetOutput(doc, oneOf(m, doc.Nodes...).ID, m.IntN(2) == 0) },
		"wrap":         func() *model.Document { d, _, _ := wrapAsProposed(m.scope, doc, m.ids()...); return d },
		"remove carry": func() *model.Document { return RemoveCarry(doc, place, m.id()) },
		"derive":       func() *model.Document { d, _, _ := doc.Derive(model.Options{}, "loss"); return d },
		"size":         func() *model.Document { d := *doc; d.Dims = map[string]int{"batch": m.IntN(3)}; return &d },
		"feed": func() *model.Document {
			m.fed = maps.Clone(m.fed)
			m.fed[oneOf(m, "in", "odd", m.id())] = oneOf(m, nil, tensor.Zeros(tensor.Float64, 1+m.IntN(2), 2), tensor.Scalar[int64](1))
			return doc
		},
	}
}

func (m *monkey) options() model.Options {
	fed := m.fed
	return model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return fed[n.ID], nil }}
}

// findings writes out all that a check says.
func findings(c *model.Checked) string {
	var out strings.Builder
	fmt.Fprintln(&out, c.Problems, c.Warnings, c.Sizes, len(c.Feeds))
	index := map[*model.Entry]int{}
	for i, e := range c.Entries {
		index[e] = i + 1
	}
	for _, output := range c.Outputs() {
		fmt.Fprintln(&out, output.Name, index[output.Entry], output.Output)
	}
	for _, e := range c.Entries {
		fmt.Fprintf(&out, "%s %p %v %v", e.Title(), e.Node, e.Stale, e.Cause)
		if e.Cause != nil {
			fmt.Fprint(&out, " at ", index[e.Cause.Entry], e.Cause.Port)
		}
		if n := e.Op; n != nil {
			fmt.Fprint(&out, n.Path(), n.Attrs(), n.Stored(), c.Feeds[n.Output(0)], index[c.EntryOf(n)])
			for _, result := range n.Call().Outputs {
				fmt.Fprint(&out, result.Type, result.Known)
			}
			for _, v := range n.Operands() {
				fmt.Fprint(&out, " <", index[c.EntryOf(v.Node())], v.Index())
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func TestThousandsOfEditsUndoExactlyAndCheckAsAWholeDoes(t *testing.T) {
	const sessions, steps = 100, 20
	made := map[string]int{}
	for seed := range uint64(sessions) {
		doc := doctest.Parse(t, varied)
		if seed%8 == 0 {
			doc = derived(doc)
		}
		m := &monkey{Rand: rand.New(rand.NewPCG(seed, 6)), fed: map[string]*tensor.Tensor{}}
		var history History
		var files [][]byte
		m.checked = doc.Check(m.options())
		found := findings(m.checked)
		recheck := func(doc *model.Document, label string) {
			before, was := m.checked, found
			m.checked = before.Recheck(doc, m.options())
			if found = findings(m.checked); found != findings(doc.Check(m.options())) {
				t.Fatalf("seed %d, after %s, the check says\n%s\nand a full one\n%s", seed, label, found, findings(doc.Check(m.options())))
			}
			if m.IntN(4) == 0 && findings(before) != was {
				t.Fatalf("seed %d: %s changed the earlier check", seed, label)
			}
		}
		for len(files) < steps && len(m.checked.Entries) > 0 {
			m.scope = oneOf(m, m.checked.Top, oneOf(m, m.checked.Entries...).Scope)
			if m.checked.At(m.scope.Place) != m.scope {
				m.scope = m.checked.Top // two nodes have the id of its owner
			}
			edits, before := m.edits(), m.checked.Document
			kind, file := oneOf(m, slices.Sorted(maps.Keys(edits))...), before.Encode()
			if edited := edits[kind](); edited != nil {
				history.Record(kind, State{Document: before})
				files, made[kind] = append(files, file), made[kind]+1
				recheck(edited, kind)
			}
		}
		for _, file := range slices.Backward(files) {
			state, label := history.Undo(State{Document: m.checked.Document})
			if !bytes.Equal(state.Document.Encode(), file) {
				t.Fatalf("seed %d: undoing %s gave\n%s\nnot\n%s", seed, label, state.Document.Encode(), file)
			}
			if m.IntN(4) == 0 {
				recheck(state.Document, "undoing "+label)
			}
		}
	}
	if len(made) < 31 {
		t.Errorf("some kind of edit was never made: %v", made)
	}
}

func TestOnlyWhatIsDownstreamIsCheckedAgain(t *testing.T) {
	doc := doctest.Parse(t, shadowing+"other = neg x")
	before := doc.Check(model.Options{})
	for want, edited := range map[string]*model.Document{
		"":                     Change(doc, inFirst, func(n *model.Node) { n.Position = &model.Position{X: 1} }, "a"),
		"other":                Connect(doc, nil, ref("k"), "other", 0),
		"k loop loss":          Change(doc, nil, func(n *model.Node) { n.Value = number(4) }, "k"),
		"loop loss":            Connect(doc, inFirst, ref("v"), "a", 1),
		"x loop loss other":    Change(doc, nil, func(n *model.Node) { n.Value = number(4) }, "x"),
		"other_2 constant neg": must(Rename(withNode(withNode(doc, "constant"), "neg"), nil, "other", "other_2")),
	} {
		var got []string
		for _, e := range before.After(edited).Top.Entries {
			if old := before.Top.Resolve(e.Node.ID); old == nil || old.Op != e.Op {
				got = append(got, e.Node.ID)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%v were checked again, want %s", got, want)
		}
	}
}

func withNode(doc *model.Document, op string) *model.Document {
	doc, _ = Add(doc, nil, op, model.Position{})
	return doc
}
