package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

// randomEdit makes any edit that a user could, at any node. One that is refused gives nil.
func randomEdit(random *rand.Rand, doc *model.Document) (edited *model.Document) {
	checked := doc.Check(model.Options{})
	pick := func() *model.Entry { return checked.Entries[random.IntN(len(checked.Entries))] }
	e, other, port := pick(), pick().Node.ID, random.IntN(3)
	place, id := e.Scope.Place, e.Node.ID
	switch random.IntN(14) {
	case 0:
		edited, _ = Add(doc, place, []string{"while", "case", "add", "constant", "variable", "reshape"}[random.IntN(6)],
			model.Position{X: 1})
	case 1:
		edited = Delete(doc, place, id)
	case 2:
		edited, _ = Rename(doc, place, id, other+"'")
	case 3:
		edited = Connect(doc, place, ref(other), id, port)
	case 4:
		edited = Disconnect(doc, place, id, port)
	case 5:
		edited = Change(doc, place, func(n *model.Node) {
			n.Position, n.Breakpoint = &model.Position{Y: random.Float64()}, &model.Breakpoint{}
			SetAttr(n, "shape", json.RawMessage("[2]"))
		}, id)
	case 6:
		if len(place) > 0 {
			edited = SetResult(doc, place, ref(other), port-1)
		}
	case 7:
		edited = SetOutput(doc, id, port > 0)
	case 8:
		edited, _ = Recapture(doc, place, id, ref("k"), ref(other))
	case 9:
		edited = RemoveCarry(doc, place, id)
	case 10:
		edited, _, _ = wrapAsProposed(e.Scope, doc, id, other)
	case 11:
		edited, _, _ = doc.Derive(model.Options{}, id)
	case 12:
		edited, _, _ = doc.DeriveAgain(model.Options{})
	default:
		edited, _ = Distinguish(doc)
	}
	return edited
}

func TestRandomEditsUndoAndRedoExactly(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		state, history := State{Document: doctest.Parse(t, shadowing)}, History{}
		if seed%4 == 0 {
			state.Document = derived(state.Document)
		}
		texts := [][]byte{state.Document.Encode()}
		for len(texts) <= 12 && len(state.Document.Nodes) > 0 {
			// An edit that is thrown away must not show in the one that is kept.
			edited := cmp.Or(randomEdit(random, state.Document), state.Document)
			texts = append(texts, edited.Encode())
			randomEdit(random, state.Document)
			history.Record("edit", state)
			state.Document = edited
		}
		travel := func(move func(State) (State, string), texts [][]byte) {
			for i, want := range texts {
				if !bytes.Equal(state.Document.Encode(), want) {
					t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, state.Document.Encode(), want)
				}
				var label string
				if state, label = move(state); (label == "") != (i == len(texts)-1) {
					t.Fatalf("seed %d: move %d of %d has the label %q", seed, i, len(texts), label)
				}
			}
		}
		slices.Reverse(texts)
		travel(history.Undo, texts)
		slices.Reverse(texts)
		travel(history.Redo, texts)
	}
}

func TestAnEditEndsRedoing(t *testing.T) {
	var history History
	history.Record("first", State{})
	history.Undo(State{})
	history.Record("second", State{})
	if _, label := history.Redo(State{}); label != "" {
		t.Errorf("%q can still be redone", label)
	}
}
