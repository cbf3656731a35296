package ui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

const (
	dialogWidth   = 440
	dialogPadding = 20
	errorLines    = 6
)

// errStayOpen keeps a dialog open with no message.
var errStayOpen = errors.New("the dialog stays open")

// Dialog describes a modal dialog. Enter confirms it and Escape cancels it,
// also while one of this package's fields has the focus.
type Dialog struct {
	Title   string
	Content fyne.CanvasObject // for a message, NewLabel(text).Wrapped()
	Width   float32           // if more than the usual
	Focus   fyne.Focusable    // the field that starts with the keyboard, if any

	// OK is the text of the confirming button, if not "OK". An error from OnOK
	// is shown in the dialog, which stays open. With no OnOK the dialog only
	// informs, and has no Cancel button. OnOK may open another dialog.
	OK   string
	OnOK func() error

	// Other is the text of a third button, if any. OnOther works as OnOK does.
	Other   string
	OnOther func() error

	// OnCancel, if set, is called after Cancel, Escape, or the one button of a dialog with no OnOK has closed it.
	OnCancel func()
}

// Show opens the dialog over c, and returns a function that closes it without any callback.
func (d Dialog) Show(c fyne.Canvas) (dismiss func()) { return d.show(c).close }

// ModalOpen reports whether a dialog or a pop-up search is open on c. Fyne
// fires menu shortcuts regardless, so their actions should ask.
func ModalOpen(c fyne.Canvas) bool {
	return slices.ContainsFunc(c.Overlays().List(), func(overlay fyne.CanvasObject) bool {
		switch overlay.(type) {
		case *modal, *searchPopUp:
			return true
		}
		return false
	})
}

func topModal(c fyne.Canvas) *modal {
	top, _ := c.Overlays().Top().(*modal)
	return top
}

// modal covers the window. It is focusable so that it gets keys when no field
// does, and so that Fyne leaves the focus where it is on a click beside a field.
type modal struct {
	widget.BaseWidget
	dialog            Dialog
	canvas            fyne.Canvas
	ok, cancel, other *Button
	problem           string
}

func (d Dialog) show(c fyne.Canvas) *modal {
	m := &modal{dialog: d, canvas: c}
	m.ExtendBaseWidget(m)
	m.ok = NewPrimaryButton(cmp.Or(d.OK, "OK"), m.confirm)
	m.cancel = NewOutlinedButton("Cancel", m.abandon)
	m.other = NewOutlinedButton(d.Other, func() { m.answer(d.OnOther) })
	addOverlay(c, m)
	if d.Focus == nil {
		c.Focus(m)
		return m
	}
	c.Focus(d.Focus)
	if field, ok := d.Focus.(*Entry); ok {
		field.SelectAll()
	}
	return m
}

func (m *modal) confirm() {
	if m.dialog.OnOK == nil {
		m.abandon()
	} else {
		m.answer(m.dialog.OnOK)
	}
}

func (m *modal) answer(act func() error) {
	CommitField(m.canvas)
	var err error
	if act != nil {
		panics.Guard(func() { err = act() })
	}
	switch {
	case err == nil:
		m.close()
	case errors.Is(err, errStayOpen):
	default:
		m.setProblem(err.Error())
	}
}

func (m *modal) setProblem(text string) {
	if text != m.problem {
		m.problem = text
		m.Refresh()
	}
}

func (m *modal) abandon() {
	m.close()
	if m.dialog.OnCancel != nil {
		m.dialog.OnCancel()
	}
}

func (m *modal) close() {
	// A field that is never told keeps its cursor blinking, and the window repainting.
	if field := FocusedEntry(m.canvas); field != nil && topModal(m.canvas) == m {
		field.Entry.FocusLost()
	}
	removeOverlay(m.canvas, m)
}

func (m *modal) FocusGained()   {}
func (m *modal) FocusLost()     {}
func (m *modal) TypedRune(rune) {}

func (m *modal) TypedKey(event *fyne.KeyEvent) {
	if isEnter(event.Name) {
		m.confirm()
	} else if event.Name == fyne.KeyEscape {
		m.abandon()
	}
}

func (m *modal) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(m, m.draw, fixedSize(0, 0))
}

func (m *modal) draw(p *paint.Painter, window paint.Box) {
	const titleHeight, gap = 20, 14
	content := m.dialog.Content
	width := min(max(m.dialog.Width, dialogWidth, content.MinSize().Width+2*dialogPadding), window.W-2*Margin)
	inner := max(width-2*dialogPadding, 0)
	// Wrapped text knows its height only once it has its width.
	content.Resize(fyne.NewSize(inner, content.Size().Height))
	height := 2*dialogPadding + titleHeight + gap + content.MinSize().Height + gap + 4 + controlHeight

	// The card grows downwards for a problem, so that the fields stay still.
	card := paint.Box{X: (window.W - width) / 2, Y: max((window.H-height)*0.4, Margin), W: width, H: height}
	problem := paint.Small.Wrap(m.problem, inner)
	problem = problem[:min(len(problem), errorLines)]
	problemHeight := float32(len(problem)) * paint.Small.LineHeight()
	if len(problem) > 0 {
		problemHeight += 8
	}
	card.H = min(card.H+problemHeight, window.H-card.Y-Margin)

	p.Fill(window, 0, shadow(0x99))
	drawCard(p, card)
	card = card.Inset(dialogPadding, dialogPadding)
	p.Text(card.CutTop(titleHeight), m.dialog.Title, paint.Heading, colors.Text)
	card.CutTop(gap)
	buttons := card.CutBottom(controlHeight)
	card.CutBottom(gap + 4)
	message := card.CutBottom(problemHeight)
	p.Place(content, card)
	message.CutTop(8)
	for _, line := range problem {
		p.Text(message.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Problem)
	}
	m.drawButtons(p, buttons)
}

func (m *modal) drawButtons(p *paint.Painter, row paint.Box) {
	p.Place(m.ok, row.CutRight(m.ok.MinSize().Width))
	row.CutRight(8)
	if m.dialog.OnOK != nil {
		p.Place(m.cancel, row.CutRight(m.cancel.MinSize().Width))
	}
	if m.dialog.Other != "" {
		p.Place(m.other, row.CutLeft(m.other.MinSize().Width))
	}
}

// Always makes a dialog's button of a function that cannot fail.
func Always(do func()) func() error {
	return func() error {
		do()
		return nil
	}
}

// Alert shows what the user must not miss.
func Alert(c fyne.Canvas, title, message string) {
	Dialog{Title: title, Content: NewLabel(message).Wrapped()}.Show(c)
}

// ShowNotes lists the first of some notes, if there are any.
func ShowNotes(c fyne.Canvas, title string, notes []string) {
	const mostShown = 8
	if len(notes) > mostShown {
		notes = append(notes[:mostShown:mostShown], fmt.Sprintf("and %d more", len(notes)-mostShown))
	}
	if len(notes) > 0 {
		Alert(c, title, "• "+strings.Join(notes, "\n• "))
	}
}

func addOverlay(c fyne.Canvas, overlay fyne.CanvasObject) {
	HideTip(c)
	corner, size := c.InteractiveArea()
	overlay.Resize(size.Add(corner).Max(c.Size()))
	c.Overlays().Add(overlay)
}

// removeOverlay removes only the one overlay. Fyne's Remove also drops all
// above it, such as the next dialog that a dialog's OK has just opened.
func removeOverlay(c fyne.Canvas, overlay fyne.CanvasObject) {
	stack := c.Overlays()
	index := slices.Index(stack.List(), overlay)
	if index < 0 {
		return
	}
	above, focused := slices.Clone(stack.List()[index+1:]), c.Focused()
	stack.Remove(overlay)
	for _, other := range above {
		stack.Add(other)
	}
	if len(above) > 0 && focused != nil {
		c.Focus(focused)
	}
}

// drawCard paints the background of something that floats over the window.
func drawCard(p *paint.Painter, card paint.Box) {
	const radius = 8
	for spread := float32(2); spread <= 8; spread += 3 {
		under := card.Inset(-spread, -spread)
		under.Y += 2
		p.Fill(under, radius+spread, shadow(0x40))
	}
	p.Frame(card, radius, colors.Panel, colors.Border)
}
