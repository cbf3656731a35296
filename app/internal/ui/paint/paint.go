// Package paint lets a widget describe its whole appearance in one function.
//
// The function runs on every refresh and resize and draws only what is in
// view; the canvas objects behind it are pooled. What is drawn later lies on
// top. Everything here belongs to the UI thread.
package paint

import (
	"image/color"
	"math"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Box is a rectangle in a widget's own coordinates.
type Box struct{ X, Y, W, H float32 }

// Whole returns the box that covers a widget of the given size.
func Whole(size fyne.Size) Box { return Box{W: size.Width, H: size.Height} }

// Inset returns b with x taken off its left and right, and y off its top and bottom.
func (b Box) Inset(x, y float32) Box { return Box{b.X + x, b.Y + y, b.W - 2*x, b.H - 2*y} }

// Has reports whether at lies in b.
func (b Box) Has(at fyne.Position) bool {
	return at.X >= b.X && at.X < b.X+b.W && at.Y >= b.Y && at.Y < b.Y+b.H
}

// CutTop removes a strip from the top of b and returns it.
func (b *Box) CutTop(height float32) Box {
	b.Y, b.H = b.Y+height, b.H-height
	return Box{b.X, b.Y - height, b.W, height}
}

// CutBottom removes a strip from the bottom of b and returns it.
func (b *Box) CutBottom(height float32) Box {
	b.H -= height
	return Box{b.X, b.Y + b.H, b.W, height}
}

// CutLeft removes a strip from the left of b and returns it.
func (b *Box) CutLeft(width float32) Box {
	b.X, b.W = b.X+width, b.W-width
	return Box{b.X - width, b.Y, width, b.H}
}

// CutRight removes a strip from the right of b and returns it.
func (b *Box) CutRight(width float32) Box {
	b.W -= width
	return Box{b.X + b.W, b.Y, width, b.H}
}

// Painter collects what a widget draws.
type Painter struct {
	objects []fyne.CanvasObject
	rects   pool[canvas.Rectangle]
	texts   pool[canvas.Text]
	lines   pool[canvas.Line]
	// restyled holds the child widgets that have been refreshed since the theme last changed, or is nil if it never has.
	restyled map[fyne.Widget]bool
}

// Place shows a child object in b. Edges snap to whole units, which keeps them sharp.
func (p *Painter) Place(child fyne.CanvasObject, b Box) {
	x, y := round(b.X), round(b.Y)
	child.Move(fyne.NewPos(x, y))
	child.Resize(fyne.NewSize(max(round(b.X+b.W)-x, 0), max(round(b.Y+b.H)-y, 0)))
	p.objects = append(p.objects, child)
	if w, isWidget := child.(fyne.Widget); isWidget && p.restyled != nil && !p.restyled[w] {
		p.restyled[w] = true
		w.Refresh()
	}
}

// Fill paints b, rounding its corners by radius.
func (p *Painter) Fill(b Box, radius float32, fill color.NRGBA) {
	p.Frame(b, radius, fill, color.NRGBA{})
}

// Frame is Fill with a thin outline.
func (p *Painter) Frame(b Box, radius float32, fill, outline color.NRGBA) {
	if b.W <= 0 || b.H <= 0 {
		return
	}
	rect := p.rects.next()
	rect.FillColor, rect.StrokeColor, rect.StrokeWidth = fill, outline, 0
	rect.CornerRadius = min(radius, b.W/2, b.H/2)
	if outline.A > 0 {
		rect.StrokeWidth = 1
	}
	p.Place(rect, b)
}

// Line paints a straight line.
func (p *Painter) Line(from, to fyne.Position, width float32, stroke color.NRGBA) {
	line := p.lines.next()
	line.Position1, line.Position2, line.StrokeWidth, line.StrokeColor = from, to, width, stroke
	p.objects = append(p.objects, line)
}

// Text paints one line at the left of b, centred vertically and elided to
// fit. It returns the width that it took.
func (p *Painter) Text(b Box, text string, font Font, ink color.NRGBA) float32 {
	return p.aligned(b, 0, text, font, ink)
}

// TextCentre is Text in the middle of b.
func (p *Painter) TextCentre(b Box, text string, font Font, ink color.NRGBA) float32 {
	return p.aligned(b, 0.5, text, font, ink)
}

// TextRight is Text at the right of b.
func (p *Painter) TextRight(b Box, text string, font Font, ink color.NRGBA) float32 {
	return p.aligned(b, 1, text, font, ink)
}

// Paragraph paints wrapped text from the top of b, elided if it needs more than mostLines.
func (p *Painter) Paragraph(b Box, text string, mostLines int, font Font, ink color.NRGBA) {
	lines := font.Wrap(text, b.W)
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], strings.Join(lines[mostLines-1:], " "))
	}
	for _, line := range lines {
		p.Text(b.CutTop(font.LineHeight()), line, font, ink)
	}
}

// Notice paints wrapped text in the middle of b, as an empty panel has.
func (p *Painter) Notice(b Box, text string, ink color.NRGBA) {
	lines := Body.Wrap(text, b.W)
	b.CutTop(max(b.H-float32(len(lines))*Body.LineHeight(), 0) / 2)
	for _, line := range lines {
		p.TextCentre(b.CutTop(Body.LineHeight()), line, Body, ink)
	}
}

func (p *Painter) aligned(b Box, share float32, text string, font Font, ink color.NRGBA) float32 {
	if text = font.Elide(text, b.W); text == "" {
		return 0
	}
	size := fyne.MeasureText(text, font.Size, font.Style)
	object := p.texts.next()
	object.Text, object.TextSize, object.TextStyle, object.Color = text, font.Size, font.Style, ink
	object.Move(fyne.NewPos(round(b.X+share*(b.W-size.Width)), round(b.Y+(b.H-size.Height)/2)))
	object.Resize(size)
	p.objects = append(p.objects, object)
	return size.Width
}

func round(x float32) float32 { return float32(math.Round(float64(x))) }

type pool[T canvas.Rectangle | canvas.Text | canvas.Line] struct {
	all  []*T
	used int
}

func (p *pool[T]) next() *T {
	if p.used == len(p.all) {
		p.all = append(p.all, new(T))
	}
	p.used++
	return p.all[p.used-1]
}

// NewRenderer returns a renderer that shows what draw paints in the box of owner.
func NewRenderer(owner fyne.Widget, draw func(*Painter, Box), minSize func() fyne.Size) fyne.WidgetRenderer {
	return &renderer{owner: owner, draw: draw, minSize: minSize, theme: themeNumber}
}

type renderer struct {
	owner   fyne.Widget
	draw    func(*Painter, Box)
	minSize func() fyne.Size
	painter Painter
	drawn   bool
	theme   int
}

func (r *renderer) Destroy()           {}
func (r *renderer) Layout(fyne.Size)   { r.Refresh() }
func (r *renderer) MinSize() fyne.Size { return r.minSize() }

func (r *renderer) Refresh() {
	r.redraw()
	canvas.Refresh(r.owner)
}

func (r *renderer) Objects() []fyne.CanvasObject {
	// Fyne drops the renderers of long-hidden widgets, and does not lay out their successors.
	if !r.drawn || r.theme != themeNumber {
		r.redraw()
	}
	return r.painter.objects
}

func (r *renderer) redraw() {
	r.drawn = true
	p := &r.painter
	p.objects, p.rects.used, p.texts.used, p.lines.used = nil, 0, 0, 0
	if r.theme != themeNumber {
		r.theme, p.restyled = themeNumber, map[fyne.Widget]bool{}
	}
	panics.Guard(func() { r.draw(p, Whole(r.owner.Size())) })
}

// Colors is the theme in use. SetColors changes what it points to, so a pointer
// to one of its fields follows the theme, and a copy of one does not.
var Colors = new(*theme.Dark)

// themeNumber counts the changes of theme. Fyne redraws only what is in the window at the time.
var themeNumber int

// SetColors changes the theme. Each widget takes it up when it is next drawn.
func SetColors(colors *theme.Colors) {
	*Colors = *colors
	themeNumber++
}
