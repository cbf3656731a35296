package model_test

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

func TestANodeIDFindsItsOwnNodeInAnotherCheck(t *testing.T) {
	doc := doctest.Parse(t, `a = constant = 1; k = int = 0; pick = case k; do; a = neg k; out a; end; do; a = abs k; out a; end`)
	first, second := doc.Check(model.Options{}), doc.Check(model.Options{})
	for i, e := range first.Entries {
		if id := e.ID(); second.Entry(id) != second.Entries[i] || id != e.Scope.Place.NodeID(e.Node.ID) ||
			id.Owner() != e.Scope.Owner.ID() {
			t.Errorf("%#v finds %v", id, second.Entry(id))
		}
	}
	for _, id := range []model.NodeID{{}, {Name: "b"}, {Body: "pick", Name: "a"}, model.Place{{ID: "pick"}}.NodeID("k")} {
		if found := first.Entry(id); found != nil {
			t.Errorf("%#v finds %s", id, found.Title())
		}
	}
}

func TestANodeIDKeepsAnyIDs(t *testing.T) {
	place := model.Place{{ID: `a"0"b`, Body: 12}, {ID: "\xff\\"}, {ID: "", Body: 1}}
	if got := place.NodeID("x").Place(); !slices.Equal(got, place) {
		t.Errorf("got %v, want %v", got, place)
	}
}
