package host

import (
	"cmp"
	"runtime"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/ui"
)

// Action is an entry of a menu and of the command palette. One with no Do is a separator.
type Action struct {
	Label string
	Key   Key
	Do    func()
	// Rank places it in the context menu of a box. Those of one rank are in the order of the features.
	Rank Rank
}

// Rank is a part of the context menu of a box.
type Rank int

// The parts, from the top. Most actions have Usual.
const (
	Opening Rank = iota - 4
	Feeding
	Folding
	Stopping
	Usual
	Tracing
	Editing
)

// Holds returns the actions with that rank.
func (r Rank) Holds(actions ...Action) []Action {
	for i := range actions {
		actions[i].Rank = r
	}
	return actions
}

// Button returns a toolbar button for an action, whose label and key are its tooltip.
func Button(h Host, text string, a Action) *ui.Button {
	return ui.NewButton(text, h.Guarded(a.Do)).WithTip(a.Tip())
}

// Key is a key, and the modifiers that are held with it.
type Key struct {
	Held fyne.KeyModifier
	Name fyne.KeyName
}

// Plain returns a key with nothing held.
func Plain(name fyne.KeyName) Key { return Key{0, name} }

// Shift returns a key with Shift held.
func Shift(name fyne.KeyName) Key { return Key{fyne.KeyModifierShift, name} }

// Ctrl returns a key with Ctrl held, or Cmd on macOS.
func Ctrl(name fyne.KeyName) Key { return Key{fyne.KeyModifierShortcutDefault, name} }

// CtrlShift returns a key with both held.
func CtrlShift(name fyne.KeyName) Key {
	return Key{fyne.KeyModifierShortcutDefault | fyne.KeyModifierShift, name}
}

// Tip is the label and the key, for a tooltip.
func (a Action) Tip() string {
	label := strings.TrimSuffix(a.Label, "…")
	if a.Key.Name == "" {
		return label
	}
	return label + "  (" + a.Key.String() + ")"
}

// keyNames has the keys that Fyne does not call what is printed on them.
var keyNames = map[fyne.KeyName]string{fyne.KeyPageUp: "Page Up", fyne.KeyPageDown: "Page Down", fyne.KeyReturn: "Enter"}

func (k Key) String() (text string) {
	switch {
	case k.Held&fyne.KeyModifierShortcutDefault != 0 && runtime.GOOS == "darwin":
		text = "Cmd+"
	case k.Held&fyne.KeyModifierShortcutDefault != 0:
		text = "Ctrl+"
	}
	if k.Held&fyne.KeyModifierAlt != 0 {
		text += "Alt+"
	}
	if k.Held&fyne.KeyModifierShift != 0 {
		text += "Shift+"
	}
	return text + cmp.Or(keyNames[k.Name], string(k.Name))
}

// Menu is some actions of the menu with a title.
type Menu struct {
	Title   string
	Actions []Action
	// Submenu, if set, is the label under which the actions lie. ticked is the label of one to mark.
	Submenu, Ticked string
}

// Standard returns the form that Fyne gives a key that text fields use too, or nil.
func (k Key) Standard() fyne.Shortcut {
	switch k {
	case Ctrl(fyne.KeyZ):
		return &fyne.ShortcutUndo{}
	case CtrlShift(fyne.KeyZ):
		return &fyne.ShortcutRedo{}
	case Ctrl(fyne.KeyX):
		return &fyne.ShortcutCut{Clipboard: fyne.CurrentApp().Clipboard()}
	case Ctrl(fyne.KeyC):
		return &fyne.ShortcutCopy{Clipboard: fyne.CurrentApp().Clipboard()}
	case Ctrl(fyne.KeyV):
		return &fyne.ShortcutPaste{Clipboard: fyne.CurrentApp().Clipboard()}
	case Ctrl(fyne.KeyA):
		return &fyne.ShortcutSelectAll{}
	case Ctrl(fyne.KeyDelete):
		return &desktop.CustomShortcut{KeyName: k.Name, Modifier: k.Held}
	}
	return nil
}
