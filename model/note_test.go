package model_test

import (
	"bytes"
	"testing"

	"github.com/gradwire/gradwire/model"
)

func TestNotesSurviveASave(t *testing.T) {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [],
		"view": {"notes": [{"text": "old", "position": [1, 2], "colour": "red"}, 7, {"text": "odd", "size": "big"}]}}`), "")
	if err != nil {
		t.Fatal(err)
	}
	added := model.Note{Text: "two\nlines", Position: model.Position{X: -3.5, Y: 4}, Width: 200, Height: 80}
	saved := doc.Edit(nil, func(b *model.Body) { b.Notes = append(b.Notes, added) }).Encode()
	again, err := model.Decode(saved, "")
	if err != nil {
		t.Fatal(err)
	}
	if notes := again.Notes; len(notes) != 2 || notes[0].Position.Y != 2 || notes[1] != added || len(doc.Notes) != 1 {
		t.Errorf("the notes are %+v, and were %+v", notes, doc.Notes)
	}
	for _, kept := range []string{`"colour": "red"`, `, 7, `, `"big"`} {
		if !bytes.Contains(saved, []byte(kept)) {
			t.Errorf("%s is lost from %s", kept, saved)
		}
	}
}

func TestAViewKeepsItsSpellingUntilItChanges(t *testing.T) {
	const view = `"breakOnNaN": false,
    "folded": ["b", "a"],
    "notes": [7, {"position": [1.0, 2], "text": "old"}]`
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [], "view": {`+view+`}}`), "")
	if err != nil {
		t.Fatal(err)
	}
	edited := doc.Edit(nil, func(b *model.Body) { b.Notes[0].Text, b.Folding.Groups[0] = "new", "c" })
	edited.BreakOnNaN = true
	if saved := doc.Encode(); !bytes.Contains(saved, []byte(view)) {
		t.Errorf("the view was saved as %s", saved)
	}
	for _, want := range []string{`"breakOnNaN": true`, `["c", "a"]`, `[{"text": "new", "position": [1, 2]}, 7]`} {
		if saved := edited.Encode(); !bytes.Contains(saved, []byte(want)) {
			t.Errorf("%s is not in %s", want, saved)
		}
	}
}
