package ui

import (
	"errors"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/test"
)

func TestDialogShowsAnErrorAndStaysOpen(t *testing.T) {
	c := blankCanvas(t)
	var name string
	field := NewEntry("old", func(text string) { name = text })
	Dialog{Content: field, Focus: field, OnOK: func() error {
		if name != "loss" {
			return errors.New("no such node")
		}
		return nil
	}}.Show(c)
	typeText(c, "los")
	press(c, fyne.KeyReturn)
	if !ModalOpen(c) || !slices.Contains(texts(topModal(c)), "no such node") {
		t.Fatal("the error is not shown")
	}
	typeText(c, "s")
	if test.Tap(topModal(c).ok); ModalOpen(c) {
		t.Errorf("still open, with the name %q", name)
	}
}

func TestDialogKeysWorkWhateverHasTheFocus(t *testing.T) {
	c := blankCanvas(t)
	c.SetOnTypedKey(func(event *fyne.KeyEvent) { t.Errorf("%s reached the window", event.Name) })
	field, check, choice := NewEntry("", nil), NewCheck("x", false, nil), NewSelect([]string{"a"}, "a", nil)
	for _, focus := range []fyne.Focusable{nil, field, check, choice} {
		var log []string
		dialog := Dialog{
			Content: container.NewVBox(field, check, choice), Focus: focus,
			OnOK:     func() error { log = append(log, "ok"); return nil },
			OnCancel: func() { log = append(log, "cancel") },
		}
		for _, key := range []fyne.KeyName{fyne.KeyReturn, fyne.KeyEscape} {
			dialog.Show(c)
			if press(c, fyne.KeyF5, key); ModalOpen(c) {
				t.Fatalf("%s left the dialog open with the focus on %T", key, focus)
			}
		}
		expect(t, log, "ok", "cancel")
	}
}

func TestDialogCanOpenItsSuccessor(t *testing.T) {
	c := blankCanvas(t)
	field := NewEntry("", nil)
	Dialog{Content: NewLabel("first"), Other: "Next", OnOther: func() error {
		Dialog{Content: field, Focus: field}.Show(c)
		return nil
	}}.Show(c)
	test.Tap(topModal(c).other)
	if len(c.Overlays().List()) != 1 || FocusedEntry(c) != field {
		t.Errorf("%d overlays, with the focus on %T", len(c.Overlays().List()), c.Focused())
	}
}
