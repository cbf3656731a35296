package ui

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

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
	if expect(t, *log); field.Text() != "kept" || c.Focused() != nil {
		t.Errorf("the text is %q and the focus is on %v", field.Text(), c.Focused())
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

func TestALongTextIsShownShortAndKeptWhole(t *testing.T) {
	long := strings.Repeat("0.125, ", 30_000)
	for _, lines := range []int{1, 4} {
		c, field, log := focusedField(t, lines)
		clipboard, changed := fyne.CurrentApp().Clipboard(), ""
		field.OnChanged = func(text string) { changed = text }
		paste := func(text string) {
			clipboard.SetContent(text)
			field.TypedShortcut(&fyne.ShortcutPaste{Clipboard: clipboard})
		}
		check := func(stage, want string) {
			t.Helper()
			if field.Text() != want || changed != want || len(field.Entry.Text) > 200 {
				t.Errorf("%d lines, %s: it holds %d bytes of %d, and shows %.200q", lines, stage, len(field.Text()),
					len(want), field.Entry.Text)
			}
		}
		typeText(c, "[")
		paste(long + "1, ")
		paste(long + "2, ") // its token would be the same
		paste("3]")
		want := "[" + long + "1, " + long + "2, 3]"
		check("pasted", want)
		field.Commit()
		field.SelectAll()
		field.TypedShortcut(&fyne.ShortcutCut{Clipboard: clipboard})
		check("cut", "")
		if clipboard.Content() != want || !slices.Equal(*log, []string{want}) {
			t.Errorf("%d lines: what was cut or committed is not the whole text", lines)
		}
		field.TypedShortcut(&fyne.ShortcutUndo{})
		check("undone", want)
		field.SetText(long)
		check("set", long)
	}
	if field := NewEntry(long, nil); field.Text() != long || field.Editing() || len(field.Entry.Text) > 200 {
		t.Errorf("a new field shows %.200q", field.Entry.Text)
	}
}

func TestRepeatedPastesDoNotOutgrowAField(t *testing.T) {
	_, field, _ := focusedField(t, 1)
	clipboard := fyne.CurrentApp().Clipboard()
	clipboard.SetContent(strings.Repeat("word\n", 120))
	for range 10 {
		field.TypedShortcut(&fyne.ShortcutPaste{Clipboard: clipboard})
	}
	if field.Text() != strings.Repeat("word ", 1200) || utf8.RuneCountInString(field.Entry.Text) > longestLine {
		t.Errorf("it shows %q", field.Entry.Text)
	}
}
