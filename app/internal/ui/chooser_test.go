package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
)

// newChooser returns a chooser in a small home folder, and the paths that it gives, relative to that.
func newChooser(t *testing.T) (FileChooser, *[]string) {
	t.Helper()
	home, chosen := t.TempDir(), new([]string)
	t.Setenv("HOME", home)
	for _, name := range []string{"b.json", "A.JSON", "notes.txt", ".hidden.json", "sub/c.json"} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("precious"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return FileChooser{Folder: home, Extensions: []string{".json"}, OnChosen: func(path string) {
		*chosen = append(*chosen, strings.TrimPrefix(path, home))
	}}, chosen
}

func enterPath(c fyne.Canvas, path string) {
	FocusedEntry(c).SelectAll()
	typeText(c, path)
	press(c, fyne.KeyReturn)
}

func openBrowser(c fyne.Canvas) *browser { return topModal(c).dialog.Content.(*browser) }

func TestChooserListsFoldersAndThenMatchingFiles(t *testing.T) {
	c := blankCanvas(t)
	chooser, chosen := newChooser(t)
	chooser.ShowOpen(c)
	b := openBrowser(c)
	expect(t, texts(b.list), "sub", "8 B", "A.JSON", "8 B", "b.json")
	tapRow(b.list, 0)
	tapRow(b.list, 0)
	expect(t, texts(b.list), "8 B", "c.json")
	test.Tap(b.up)
	press(c, fyne.KeyDown, fyne.KeyReturn, fyne.KeyDown, fyne.KeyReturn)
	expect(t, *chosen, "/sub/c.json")
}

func TestChooserTakesTypedPaths(t *testing.T) {
	c := blankCanvas(t)
	chooser, chosen := newChooser(t)
	for _, typed := range []string{"sub/../b.json", "~/notes.txt", filepath.Join(chooser.Folder, "sub", "c.json")} {
		chooser.ShowOpen(c)
		enterPath(c, typed)
	}
	if expect(t, *chosen, "/b.json", "/notes.txt", "/sub/c.json"); ModalOpen(c) {
		t.Error("a chooser is still open")
	}
}

func TestChooserExplainsABadPath(t *testing.T) {
	c := blankCanvas(t)
	chooser, chosen := newChooser(t)
	for _, bad := range []struct {
		show        func(fyne.Canvas)
		typed, want string
	}{
		{chooser.ShowOpen, "", "choose a file"},
		{chooser.ShowOpen, "missing.json", "missing.json does not exist"},
		{chooser.ShowSave, "missing/x", "there is no folder"},
		{chooser.ShowSave, "missing/", "missing does not exist"},
	} {
		bad.show(c)
		if enterPath(c, bad.typed); !strings.Contains(topModal(c).problem, bad.want) {
			t.Errorf("%q gives %q", bad.typed, topModal(c).problem)
		}
		press(c, fyne.KeyEscape)
	}
	expect(t, *chosen)
}

func TestSavingAsksBeforeReplacingAndTouchesNothing(t *testing.T) {
	c := blankCanvas(t)
	chooser, chosen := newChooser(t)
	chooser.ShowSave(c)
	enterPath(c, "b")
	press(c, fyne.KeyEscape)
	expect(t, *chosen)
	press(c, fyne.KeyReturn, fyne.KeyReturn)
	chooser.ShowSave(c)
	enterPath(c, "new.v2")
	if expect(t, *chosen, "/b.json", "/new.v2.json"); ModalOpen(c) {
		t.Error("a dialog is still open")
	}
	if kept, _ := os.ReadFile(filepath.Join(chooser.Folder, "b.json")); string(kept) != "precious" {
		t.Errorf("the file now holds %q", kept)
	}
	if _, err := os.Stat(filepath.Join(chooser.Folder, "new.v2.json")); err == nil {
		t.Error("the new file was created")
	}
}

func TestBrowsingKeepsTheNameToSaveUnder(t *testing.T) {
	c := blankCanvas(t)
	chooser, chosen := newChooser(t)
	chooser.ShowSave(c)
	typeText(c, "mine")
	tapRow(openBrowser(c).list, 0)
	tapRow(openBrowser(c).list, 0)
	press(c, fyne.KeyReturn)
	expect(t, *chosen, "/sub/mine.json")
}
