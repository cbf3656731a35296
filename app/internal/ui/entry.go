package ui

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/base/humanize"
)

// Entry is a text field that reports an edit once, when it is finished: on
// Enter (Ctrl+Enter if it has several lines), on losing the focus, or before a
// function key acts. Escape drops the edit and the focus. A very long text,
// set or pasted, shows as a short token, and is read and copied whole.
type Entry struct {
	widget.Entry
	// OnChanged receives the text after each change.
	OnChanged func(text string)
	// OnCommit receives the text, if that differs from what was last set or committed.
	OnCommit func(text string)
	// OnFunctionKey, if set, receives F1 to F12 in place of the canvas's key handler.
	OnFunctionKey func(*fyne.KeyEvent)

	committed string
	long      tokens
	intercept func(fyne.KeyName) bool // lets a list beside the field take keys first
}

// NewEntry returns a field of one line. commit may be nil.
func NewEntry(text string, commit func(text string)) *Entry {
	e := newEntry(text, false, commit)
	e.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	return e
}

// NewMultiLineEntry returns a fixed-width field that shows the given number of lines.
func NewMultiLineEntry(text string, lines int, commit func(text string)) *Entry {
	e := newEntry(text, true, commit)
	e.Wrapping, e.TextStyle.Monospace = fyne.TextWrapWord, true
	e.SetMinRowsVisible(lines)
	return e
}

func newEntry(text string, multiLine bool, commit func(text string)) *Entry {
	e := &Entry{OnCommit: commit, committed: text, long: tokens{}}
	e.MultiLine = multiLine
	e.Entry.Text = e.long.shorten(text, e.room())
	e.Entry.OnChanged = func(shown string) {
		if e.OnChanged != nil {
			e.OnChanged(e.long.expand(shown))
		}
	}
	e.ExtendBaseWidget(e)
	return e
}

func (e *Entry) room() int {
	if e.MultiLine {
		return longestParagraphs
	}
	return longestLine
}

// FocusedEntry returns the field that has c's keyboard, or nil. Fyne gives menu
// shortcuts priority over it, so the actions for Copy, Paste, Undo and the like
// should pass those to its TypedShortcut, and others should Commit it first.
func FocusedEntry(c fyne.Canvas) *Entry {
	field, _ := c.Focused().(*Entry)
	return field
}

// Text returns the whole text.
func (e *Entry) Text() string { return e.long.expand(e.Entry.Text) }

// SetText replaces the text, calling OnChanged but not OnCommit. Escape returns to this text.
func (e *Entry) SetText(text string) {
	e.committed = text
	if text != e.Text() {
		clear(e.long) // the undo history goes too
		e.Entry.SetText(e.long.shorten(text, e.room()))
	}
}

// Editing reports whether the field holds an edit that is not yet committed.
func (e *Entry) Editing() bool { return e.Text() != e.committed }

// Commit finishes the edit in progress, if there is one.
func (e *Entry) Commit() {
	if !e.Editing() {
		return
	}
	e.committed = e.Text()
	if e.OnCommit != nil {
		panics.Guard(func() { e.OnCommit(e.committed) })
	}
}

// SelectAll selects the text, so that typing replaces it.
func (e *Entry) SelectAll() { e.Entry.TypedShortcut(&fyne.ShortcutSelectAll{}) }

// AcceptsTab implements fyne.Tabbable: Tab always moves to the next field.
func (e *Entry) AcceptsTab() bool { return false }

// FocusLost implements fyne.Focusable.
func (e *Entry) FocusLost() {
	e.Entry.FocusLost()
	e.Commit()
}

// TypedKey implements fyne.Focusable.
func (e *Entry) TypedKey(event *fyne.KeyEvent) {
	switch {
	case e.intercept != nil && e.intercept(event.Name):
	case event.Name == fyne.KeyEscape:
		e.SetText(e.committed)
		passKey(focusedCanvas(e), event)
	case isFunctionKey(event.Name) && e.OnFunctionKey != nil:
		e.Commit()
		e.OnFunctionKey(event)
	case isFunctionKey(event.Name), isEnter(event.Name) && !e.MultiLine:
		e.commitAndPass(event)
	default:
		e.Entry.TypedKey(event)
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (e *Entry) TypedShortcut(shortcut fyne.Shortcut) {
	switch s := shortcut.(type) {
	case *desktop.CustomShortcut:
		if isEnter(s.KeyName) {
			e.commitAndPass(&fyne.KeyEvent{Name: fyne.KeyReturn})
			return
		}
	case *fyne.ShortcutPaste:
		shortcut = &fyne.ShortcutPaste{Clipboard: fieldClipboard{s.Clipboard, e}}
	case *fyne.ShortcutCopy:
		shortcut = &fyne.ShortcutCopy{Clipboard: fieldClipboard{s.Clipboard, e}}
	case *fyne.ShortcutCut:
		shortcut = &fyne.ShortcutCut{Clipboard: fieldClipboard{s.Clipboard, e}}
	}
	e.Entry.TypedShortcut(shortcut)
}

func (e *Entry) commitAndPass(event *fyne.KeyEvent) {
	c := focusedCanvas(e)
	if c == nil {
		e.Commit()
		return
	}
	// A dialog that the commit opens must not be answered by the same key.
	top := c.Overlays().Top()
	if e.Commit(); c.Overlays().Top() == top {
		passKey(c, event)
	}
}

// Fyne takes the square of a line's length to place the cursor in it or to wrap it,
// so a field shows at most so many characters. Either takes about a quarter of a second.
const longestLine, longestParagraphs = 1000, 5000

// tokens holds texts that are too long for a field, by the short token that it shows for each.
type tokens map[string]string

// shorten returns text itself if it fits the room, and otherwise a token for it.
func (t tokens) shorten(text string, room int) string {
	const headLength = 20
	length := utf8.RuneCountInString(text)
	if length <= max(room, 4*headLength) {
		return text
	}
	head := strings.Join(strings.Fields(fmt.Sprintf("%.*s", headLength, text)), " ")
	token := fmt.Sprintf("‹%s… %s›", head, humanize.Count(length, "character"))
	for n := 2; t[token] != "" && t[token] != text; n++ {
		token = fmt.Sprintf("‹%s… %s (%d)›", head, humanize.Count(length, "character"), n)
	}
	t[token] = text
	return token
}

// expand undoes shorten, wherever in shown the tokens are.
func (t tokens) expand(shown string) string {
	if len(t) == 0 {
		return shown
	}
	var pairs []string
	for token, text := range t {
		pairs = append(pairs, token, text)
	}
	return strings.NewReplacer(pairs...).Replace(shown)
}

// fieldClipboard stands between a field and the clipboard, which never sees a token.
type fieldClipboard struct {
	fyne.Clipboard
	field *Entry
}

func (c fieldClipboard) SetContent(shown string) { c.Clipboard.SetContent(c.field.long.expand(shown)) }

func (c fieldClipboard) Content() string {
	e, text := c.field, c.Clipboard.Content()
	if !e.MultiLine {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	staying := utf8.RuneCountInString(e.Entry.Text) - utf8.RuneCountInString(e.SelectedText())
	return e.long.shorten(text, e.room()-staying)
}
