package ui

import (
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// focusedField returns a focused field, and the commits and window keys that come from it.
func focusedField(t *testing.T, lines int) (c fyne.Canvas, field *Entry, log *[]string) {
	t.Helper()
	log = new([]string)
	commit := func(text string) { *log = append(*log, text) }
	c = newCanvas(t, func() fyne.CanvasObject {
		if field = NewEntry("", commit); lines > 1 {
			field = NewMultiLineEntry("", lines, commit)
		}
		return field
	})
	c.SetOnTypedKey(func(event *fyne.KeyEvent) { commit(string(event.Name)) })
	c.Focus(field)
	return c, field, log
}

func TestEntryCommitsEachEditOnce(t *testing.T) {
	c, field, log := focusedField(t, 1)
	typeText(c, "a")
	press(c, fyne.KeyReturn, fyne.KeyEnter)
	c.Unfocus()
	c.Focus(field)
	typeText(c, "b")
	c.Unfocus()
	field.SetText("set by the program")
	field.Commit()
	expect(t, *log, "a", "ab")
}

func TestEscapeDropsTheEditAndTheFocus(t *testing.T) {
	c, field, log := focusedField(t, 1)
	field.SetText("kept")
	typeText(c, "lost")
	press(c, fyne.KeyEscape)
	if expect(t, *log); field.Text != "kept" || c.Focused() != nil {
		t.Errorf("the text is %q and the focus is on %v", field.Text, c.Focused())
	}
}

func TestFunctionKeysCommitAndThenReachTheWindow(t *testing.T) {
	c, field, log := focusedField(t, 1)
	typeText(c, "3")
	press(c, fyne.KeyF5, fyne.KeyF, fyne.KeyDelete, fyne.KeyF10)
	field.OnFunctionKey = func(*fyne.KeyEvent) { *log = append(*log, "own") }
	press(c, fyne.KeyF9)
	expect(t, *log, "3", "F5", "F10", "own")
}

func TestMultiLineEntryCommitsOnControlEnter(t *testing.T) {
	c, field, log := focusedField(t, 3)
	typeText(c, "1")
	press(c, fyne.KeyReturn)
	typeText(c, "2")
	field.TypedShortcut(&desktop.CustomShortcut{KeyName: fyne.KeyReturn, Modifier: fyne.KeyModifierControl})
	expect(t, *log, "1\n2")
}

func TestEnterDoesNotAnswerTheDialogThatItsCommitOpens(t *testing.T) {
	c, field, _ := focusedField(t, 1)
	field.OnCommit = func(string) { Dialog{Content: NewLabel("That is wrong.")}.Show(c) }
	typeText(c, "x")
	if press(c, fyne.KeyReturn); !ModalOpen(c) {
		t.Error("the dialog has closed")
	}
}

// A field that is any shorter than it needs shows a scroll bar.
func TestEntryFitsTheHeightOfAControl(t *testing.T) {
	if _, field, _ := focusedField(t, 1); field.MinSize().Height > controlHeight {
		t.Errorf("a field needs a height of %v", field.MinSize().Height)
	}
}
