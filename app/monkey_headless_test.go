package app

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/feature/training"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/model"
)

// This finds what TestRandomInputFromAUser does many times faster, but for faults in painting and in Fyne's own driver.
func TestRandomInputWithNoDisplay(t *testing.T) {
	h := newHeadless(t)
	m := newMonkey(t, h)
	h.onHang = func() { fmt.Println(m.lastActions()) }
	var sound *model.Document
	m.play(300, func() {
		if e := h.shell.Front(); e != nil && e.Document().Current() != sound && m.steps%10 == 0 {
			sound = e.Document().Current()
			if _, err := model.Decode(e.Document().Current().Encode(), e.Document().Current().Dir); err != nil {
				m.fault("the graph does not reopen: "+err.Error(), "")
			}
		}
	})
}

func TestTheMonkeyKnowsAFileChooserAndCannotQuit(t *testing.T) {
	h := newHeadless(t)
	m := newMonkey(t, h)
	m.press(ctrl, fyne.KeyN)
	m.press(ctrl, fyne.KeyQ)
	if m.see(); *private[bool](h.shell, "ended") || m.seen.Tabs != 0 {
		t.Errorf("after Quit: ended is %v, with %d tabs", *private[bool](h.shell, "ended"), m.seen.Tabs)
	}
	m.press(ctrl, fyne.KeyO)
	if m.see(); !m.seen.inChooser() {
		t.Fatalf("no chooser is seen in %v", m.seen.Texts)
	}
	up, _ := screen{Texts: m.seen.Texts}.find("↑ Up")
	m.click(up, leftButton, 1)
	m.see()
	m.step()
	if m.see(); m.seen.Covered {
		t.Errorf("a chooser that has left the playground is still open: %v", m.seen.Texts)
	}
}

// headless routes input as Fyne's desktop driver does, to a window of its test driver.
// Background work has real goroutines, and the test's own is the UI thread.
type headless struct {
	*watchedWindow
	driver  *queuedDriver
	working atomic.Int32
	onHang  func()
	looks   int

	pointer          fyne.Position
	buttons          desktop.MouseButton
	hovered          desktop.Hoverable
	pressed, dragged shownPart
	dragging         bool
}

// queuedDriver keeps what fyne.Do is given for the UI thread. The test driver would call it on the spot.
type queuedDriver struct {
	fyne.Driver
	held  fyne.KeyModifier
	mutex sync.Mutex
	queue []func()
}

func (d *queuedDriver) CurrentKeyModifiers() fyne.KeyModifier { return d.held }

func (d *queuedDriver) CreateSplashWindow() fyne.Window { return d.CreateWindow("") }

func (d *queuedDriver) DoFromGoroutine(do func(), _ bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.queue = append(d.queue, do)
}

func (d *queuedDriver) take() (queue []func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	queue, d.queue = d.queue, nil
	return queue
}

type queuedApp struct {
	fyne.App
	driver *queuedDriver
}

func (a queuedApp) Driver() fyne.Driver { return a.driver }

func newHeadless(t *testing.T) *headless {
	t.Helper()
	home := newPlayground(t)
	t.Chdir(home)
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, filepath.Join(home, "."+name))
	}
	application := test.NewTempApp(t)
	window := test.NewWindow(nil)
	h := &headless{driver: &queuedDriver{Driver: application.Driver()}}
	fyne.SetCurrentApp(queuedApp{application, h.driver})
	s := shell.New(window, shell.Folders{Settings: filepath.Join(home, ".settings"), State: filepath.Join(home, ".state")}, features)
	setSpawn(s, func(work func() func()) {
		h.working.Add(1)
		go func() {
			fyne.Do(work())
			h.working.Add(-1)
		}()
	})
	tipsOf(s).Later = fyne.Do
	usualFolder := training.DebianFolder
	h.watchedWindow = watch(s)
	s.Activate(nil)
	t.Cleanup(func() {
		training.DebianFolder = usualFolder
		for _, tab := range s.Tabs() {
			tab.Document().Close()
			tab.Document().Slot().Discard()
		}
		if !h.settle(hangTime) {
			t.Error("background work goes on after every tab has closed")
		}
	})
	return h
}

// deliver does one thing on the UI thread. A panic that gets this far would end the real program.
func (h *headless) deliver(do func()) {
	unlessHung(func() {
		if caught := panics.Catch(do); caught != nil {
			h.panics = append(h.panics, panics.Panic{Cause: "nothing caught: " + caught.Cause, Stack: caught.Stack})
		}
	}, h.onHang)
}

// settle takes in what background work has finished, and reports whether all of it has within that time.
func (h *headless) settle(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		idle := h.working.Load() == 0
		queue := h.driver.take()
		for _, do := range queue {
			h.deliver(do)
		}
		if settled := idle && len(queue) == 0; settled || time.Now().After(deadline) {
			return settled
		}
	}
}

func (h *headless) observe(patient bool) (seen sight) {
	if h.looks++; h.looks%20 == 0 {
		h.deliver(h.shell.Tick)
	}
	if h.settle(0); patient {
		h.settle(30 * time.Millisecond)
	}
	h.deliver(func() {
		for _, p := range shownParts(h.Canvas()) {
			if raster, ok := p.object.(*fynecanvas.Raster); ok && h.looks%4 == 0 {
				raster.Generator(int(raster.Size().Width), int(raster.Size().Height))
			}
		}
	})
	h.deliver(func() { seen = h.watchedWindow.observe() })
	return seen
}

func (h *headless) fromMenuBar(c command) {
	if do := h.actions[c.Name]; do != nil {
		h.deliver(do)
	}
}

func is[T any](object fyne.CanvasObject) bool {
	_, ok := object.(T)
	return ok
}

// under returns the front part at the pointer that is of one of the kinds.
func (h *headless) under(kinds ...func(fyne.CanvasObject) bool) shownPart {
	for _, p := range slices.Backward(shownParts(h.Canvas())) {
		if p.shown.holds(h.pointer) && slices.ContainsFunc(kinds, func(kind func(fyne.CanvasObject) bool) bool { return kind(p.object) }) {
			return p
		}
	}
	return shownPart{}
}

func (h *headless) pointIn(p shownPart) fyne.PointEvent {
	return fyne.PointEvent{AbsolutePosition: h.pointer, Position: h.pointer.Subtract(p.origin)}
}

func (h *headless) move(to fyne.Position) {
	h.deliver(func() {
		if h.buttons&^desktop.MouseButtonSecondary != 0 && !h.dragging && to != h.pointer {
			h.dragged = h.under(is[fyne.Draggable])
			h.dragging = h.dragged.object != nil
		}
		by := fyne.NewDelta(to.X-h.pointer.X, to.Y-h.pointer.Y)
		h.pointer = to
		if over := h.under(is[desktop.Hoverable]); !h.dragging || over.object != h.dragged.object {
			h.hover(over)
		}
		if h.dragging {
			h.dragged.object.(fyne.Draggable).Dragged(&fyne.DragEvent{PointEvent: h.pointIn(h.dragged), Dragged: by})
		}
	})
}

func (h *headless) hover(over shownPart) {
	event := &desktop.MouseEvent{PointEvent: h.pointIn(over), Button: h.buttons}
	now, _ := over.object.(desktop.Hoverable)
	if now != nil && now == h.hovered {
		now.MouseMoved(event)
		return
	}
	if h.hovered != nil {
		h.hovered.MouseOut()
	}
	if h.hovered = now; now != nil {
		now.MouseIn(event)
	}
}

func (h *headless) button(which desktop.MouseButton, down bool) {
	dragged := h.dragging
	h.buttons, h.dragging = h.buttons^which, false
	h.deliver(func() {
		target := h.under(is[fyne.Tappable], is[fyne.SecondaryTappable], is[fyne.Focusable], is[desktop.Mouseable])
		point := h.pointIn(target)
		if mouseable, ok := target.object.(desktop.Mouseable); ok {
			event := &desktop.MouseEvent{PointEvent: point, Button: which, Modifier: h.driver.held}
			if holder, ok := h.dragged.object.(desktop.Mouseable); ok && dragged {
				mouseable, event.PointEvent = holder, h.pointIn(h.dragged)
			}
			if down {
				mouseable.MouseDown(event)
			} else {
				mouseable.MouseUp(event)
			}
		}
		if h.under(is[fyne.Focusable]).object == nil {
			h.Canvas().Unfocus()
		}
		switch {
		case down:
			h.pressed = target
		case dragged:
			h.dragged.object.(fyne.Draggable).DragEnd()
		case target.object != h.pressed.object:
		case which == leftButton && is[fyne.Tappable](target.object):
			target.object.(fyne.Tappable).Tapped(&point)
		case which == desktop.MouseButtonSecondary && is[fyne.SecondaryTappable](target.object):
			target.object.(fyne.SecondaryTappable).TappedSecondary(&point)
		}
	})
}

func (h *headless) scroll(notches int) {
	h.deliver(func() {
		if target := h.under(is[fyne.Scrollable]); target.object != nil {
			target.object.(fyne.Scrollable).Scrolled(&fyne.ScrollEvent{
				PointEvent: h.pointIn(target), Scrolled: fyne.NewDelta(0, -25*float32(notches)),
			})
		}
	})
}

func (h *headless) key(name fyne.KeyName, down bool) {
	modifier := slices.IndexFunc(modifierKeys, func(k host.Key) bool { return k.Name == name })
	if modifier >= 0 {
		if h.driver.held &^= modifierKeys[modifier].Held; down {
			h.driver.held |= modifierKeys[modifier].Held
		}
	}
	h.deliver(func() {
		c, event := h.Canvas(), &fyne.KeyEvent{Name: name}
		if keyable, ok := c.Focused().(desktop.Keyable); ok && down {
			keyable.KeyDown(event)
		} else if ok {
			keyable.KeyUp(event)
		}
		tabbable, _ := c.Focused().(fyne.Tabbable)
		switch {
		case !down || modifier >= 0:
		case h.driver.held&^shift != 0:
			h.shortcut(host.Key{Held: h.driver.held, Name: name})
		case name == fyne.KeyTab && (tabbable == nil || !tabbable.AcceptsTab()):
			c.FocusNext()
		case c.Focused() != nil:
			c.Focused().TypedKey(event)
		default:
			c.OnTypedKey()(event)
		}
	})
	if down && len(name) == 1 && h.driver.held&^shift == 0 {
		h.write(string(name))
	}
}

func (h *headless) shortcut(pressed host.Key) {
	shortcut := pressed.Standard()
	if shortcut == nil || pressed.Held != ctrl {
		shortcut = &desktop.CustomShortcut{KeyName: pressed.Name, Modifier: pressed.Held}
	}
	for _, m := range h.MainMenu().Items {
		for _, item := range m.Items {
			if item.Shortcut != nil && item.Shortcut.ShortcutName() == shortcut.ShortcutName() {
				item.Action()
				return
			}
		}
	}
	if focused, ok := h.Canvas().Focused().(fyne.Shortcutable); ok {
		focused.TypedShortcut(shortcut)
	}
}

func (h *headless) write(text string) {
	for _, r := range text {
		h.deliver(func() {
			if c := h.Canvas(); c.Focused() != nil {
				c.Focused().TypedRune(r)
			} else {
				c.OnTypedRune()(r)
			}
		})
	}
}
