package prefs

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestADamagedFileGivesTheDefaults(t *testing.T) {
	for _, text := range []string{
		"", "\x00\xff", `{"theme": "li`, "[]", "null", `{"theme": 3, "recent": "x", "side": []}`,
		`{"theme": "pink", "width": -1, "height": 1e30, "palette": {"size": 0}, "bottom": {"size": 1e300}}`,
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "preferences.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		store := Open(folder)
		if !reflect.DeepEqual(store.Prefs, Default()) {
			t.Errorf("%q gave %+v", text, store.Prefs)
		}
		if err := store.Change(func(p *Prefs) { p.Theme = Light }); err != nil || Open(folder).Theme != Light {
			t.Errorf("%q was not replaced: %v", text, err)
		}
	}
}

func TestTwoCopiesKeepEachOthersChanges(t *testing.T) {
	folder := t.TempDir()
	copies := []*Store{Open(folder), Open(folder)}
	file := func(i int) string { return filepath.Join(folder, fmt.Sprint(i%12)) }
	for i := range 16 {
		if err := copies[i%2].Change(func(p *Prefs) { p.Remember(file(i)) }); err != nil {
			t.Fatal(err)
		}
	}
	var want []string
	for i := range mostRecent {
		want = append(want, file(15-i))
	}
	if got := Open(folder).Recent; !reflect.DeepEqual(got, want) {
		t.Errorf("the recent files are %v", got)
	}
}
