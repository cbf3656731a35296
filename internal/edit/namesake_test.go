package edit

import (
	"testing"

	"github.com/gradwire/gradwire/model"
)

func TestAGroupFromElsewhereDoesNotJoinALargerNamesake(t *testing.T) {
	doc := &model.Document{}
	for _, id := range []string{"a", "b", "c"} {
		doc.Nodes = append(doc.Nodes, &model.Node{ID: id, Op: "neg", Group: "dense"})
	}
	for text, want := range map[string]string{
		`{"id": "a", "op": "neg", "group": "dense"}, {"id": "b", "op": "neg", "group": "dense"}`: "dense",
		`{"id": "a", "op": "neg", "group": "dense"}, {"id": "z", "op": "exp", "group": "dense"}`: "dense_2",
		`{"id": "a", "op": "neg", "group": "dense", "origin": {"layer": "dense"}}`:               "dense_2",
	} {
		pasted, _, err := Paste(doc, nil, text, model.Position{})
		if err != nil {
			t.Fatal(err)
		}
		if got := pasted.Nodes[3].Group; got != want {
			t.Errorf("%s went into %q, not %q", text, got, want)
		}
	}
}
