package board

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// heldKeys are the keys that change what other input means.
type heldKeys struct{ space, shift, control bool }

func (k *heldKeys) set(key fyne.KeyName, down bool) {
	switch key {
	case fyne.KeySpace:
		k.space = down
	case desktop.KeyShiftLeft, desktop.KeyShiftRight:
		k.shift = down
	case desktop.KeyControlLeft, desktop.KeyControlRight:
		k.control = down
	}
}

// modifiers prefers the driver's answer, which covers keys that went down
// before the canvas had the focus. Failing that only Shift and Ctrl matter.
func (k *heldKeys) modifiers() (held fyne.KeyModifier) {
	if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
		return driver.CurrentKeyModifiers()
	}
	if k.shift {
		held |= fyne.KeyModifierShift
	}
	if k.control {
		held |= fyne.KeyModifierControl
	}
	return held
}

// FocusGained implements fyne.Focusable.
func (c *Board) FocusGained() {}

// FocusLost implements fyne.Focusable. Key releases will now go elsewhere. A
// drag goes on, because Fyne takes the focus just before it ends one outside.
func (c *Board) FocusLost() { c.keys = heldKeys{} }

func (c *Board) takeFocus() {
	if window := fyne.CurrentApp().Driver().CanvasForObject(c); window != nil && window.Focused() != c {
		window.Focus(c)
	}
}

// KeyDown implements desktop.Keyable.
func (c *Board) KeyDown(e *fyne.KeyEvent) { c.keys.set(e.Name, true) }

// KeyUp implements desktop.Keyable.
func (c *Board) KeyUp(e *fyne.KeyEvent) { c.keys.set(e.Name, false) }

// TypedKey implements fyne.Focusable.
func (c *Board) TypedKey(e *fyne.KeyEvent) {
	switch held := c.keys.modifiers(); {
	case e.Name == fyne.KeyEscape && c.press != nil:
		c.cancel()
	case c.keyed != nil && c.keyed.typed(e.Name):
	case c.press == nil && c.navigate(e.Name, held):
	case e.Name == fyne.KeyHome:
		c.FrameAll()
	case e.Name == fyne.KeySpace:
	case e.Name == fyne.KeyPeriod && held == 0, e.Name == fyne.KeyA && held == fyne.KeyModifierShift:
		// TypedRune follows.
	case c.OnKey != nil:
		c.OnKey(e, held)
	}
}

// TypedRune implements fyne.Focusable. Shift+A waits for its rune, which would
// otherwise be typed into the search box that the key had opened.
func (c *Board) TypedRune(r rune) {
	switch shifted := c.keys.modifiers()&fyne.KeyModifierShift != 0; {
	case r == '.':
		c.Frame(c.Selection()...)
	case r == '+' || r == '=':
		c.zoomAt(c.screen().Mul(0.5), 1)
	case r == '-':
		c.zoomAt(c.screen().Mul(0.5), -1)
	case (r == 'A' || r == 'a' && shifted) && c.keyed != nil:
		c.keyed.search()
	case (r == 'A' || r == 'a' && shifted) && c.OnSearch != nil:
		world, _ := c.Pointer()
		c.cancel()
		c.OnSearch(world, c.WindowAt(world))
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (c *Board) TypedShortcut(shortcut fyne.Shortcut) {
	if _, all := shortcut.(*fyne.ShortcutSelectAll); all {
		var ids []string
		for i := range c.scene.Outlines {
			ids = append(ids, c.scene.Outlines[i].ID)
		}
		for _, note := range c.scene.Notes {
			ids = append(ids, note.ID)
		}
		c.choose(ids...)
	} else if c.OnShortcut != nil {
		c.OnShortcut(shortcut)
	}
}

// keepMenuShut follows an Alt+click. Fyne opens the main menu when Alt comes
// up, even after a click, and tells no widget. An animation ticks between the
// events and the drawing of each frame, so it can shut the menu unseen.
func (c *Board) keepMenuShut() {
	window, ok := fyne.CurrentApp().Driver().CanvasForObject(c).(interface{ DismissMenu() bool })
	if !ok {
		return
	}
	watch := &fyne.Animation{Duration: time.Minute}
	watch.Tick = func(float32) {
		if c.keys.modifiers()&fyne.KeyModifierAlt == 0 {
			window.DismissMenu()
			watch.Stop()
		}
	}
	watch.Start()
}
