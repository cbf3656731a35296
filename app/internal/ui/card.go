package ui

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// The least size of a Card, and of the picture in it.
const (
	cardWidth     = 232
	cardHeight    = 182
	PictureWidth  = cardWidth - 8
	PictureHeight = 92
)

// NewCardGrid returns a container that shares its width among as many Cards as fit in a row.
func NewCardGrid() *fyne.Container { return &fyne.Container{Layout: &cardGrid{}} }

type cardGrid struct{ height float32 }

func (g *cardGrid) MinSize([]fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(cardWidth+cardGap, g.height)
}

const cardGap = 12

func (g *cardGrid) Layout(cards []fyne.CanvasObject, size fyne.Size) {
	columns := max(int(size.Width/(cardWidth+cardGap)), 1)
	width := float32(max(int(size.Width)/columns-cardGap, cardWidth))
	height := float32(cardHeight + int(width-cardWidth)*PictureHeight/PictureWidth)
	for i, card := range cards {
		card.Move(fyne.NewPos(float32(i%columns)*(width+cardGap), float32(i/columns)*(height+cardGap)))
		card.Resize(fyne.NewSize(width, height))
		g.height = card.Position().Y + height + cardGap
	}
}

// Card is a picture with a title and a few words, to be clicked.
type Card struct {
	hoverWidget
	title, about string
	tapped       func()
	picture      *canvas.Image
}

// NewCard returns a card that has no picture yet.
func NewCard(title, about string, tapped func()) *Card {
	c := &Card{title: title, about: about, tapped: tapped, picture: &canvas.Image{}}
	c.extend(c, nil)
	return c
}

// SetPicture shows a picture that has the shape of PictureWidth by PictureHeight.
func (c *Card) SetPicture(picture image.Image) {
	c.picture.Image = picture
	c.picture.Refresh()
	c.Refresh()
}

// Tapped implements fyne.Tappable.
func (c *Card) Tapped(*fyne.PointEvent) { panics.Guard(c.tapped) }

// Cursor implements desktop.Cursorable.
func (c *Card) Cursor() desktop.Cursor { return desktop.PointerCursor }

// CreateRenderer implements fyne.Widget.
func (c *Card) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(c, c.draw, fixedSize(cardWidth, cardHeight))
}

func (c *Card) draw(p *paint.Painter, box paint.Box) {
	const aboutLines = 3
	outline := colors.Border
	if c.hovered >= 0 {
		outline = colors.Accent
	}
	p.Frame(box, 7, colors.Card, outline)
	box = box.Inset(4, 4)
	if area := box.CutTop(box.W * PictureHeight / PictureWidth); c.picture.Image == nil {
		p.Fill(area, 0, colors.Canvas)
	} else {
		p.Place(c.picture, area)
	}
	box = box.Inset(8, 4)
	p.Text(box.CutTop(22), c.title, paint.Strong, colors.Text)
	p.Paragraph(box, c.about, aboutLines, paint.Small, colors.Muted)
}

// FileLink is a file's name over its folder, to be clicked.
type FileLink struct {
	hoverWidget
	name, folder string
	tapped       func()
}

// NewFileLink returns a link that keeps the end of folder if the whole does not fit.
func NewFileLink(name, folder string, tapped func()) *FileLink {
	l := &FileLink{name: name, folder: folder, tapped: tapped}
	l.extend(l, nil)
	return l
}

// Tapped implements fyne.Tappable.
func (l *FileLink) Tapped(*fyne.PointEvent) { panics.Guard(l.tapped) }

// CreateRenderer implements fyne.Widget.
func (l *FileLink) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(l, func(p *paint.Painter, box paint.Box) {
		if l.hovered >= 0 {
			p.Fill(box.Inset(-6, 0), 4, colors.Hover)
		}
		box = box.Inset(0, 2)
		p.Text(box.CutTop(18), l.name, paint.Body, colors.Accent)
		p.Text(box, paint.SmallMono.Tail(l.folder, box.W), paint.SmallMono, colors.Muted)
	}, fixedSize(200, 38))
}

// Page is content that fills the window in place of a document. It can have the
// keyboard, so that keys do not go to the tab that it hides.
type Page struct {
	widget.BaseWidget
	content fyne.CanvasObject
}

// NewPage returns a page that passes its keys to the window.
func NewPage(content fyne.CanvasObject) *Page {
	p := &Page{content: content}
	p.ExtendBaseWidget(p)
	return p
}

// CreateRenderer implements fyne.Widget.
func (p *Page) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(p.content) }

// FocusGained implements fyne.Focusable.
func (p *Page) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (p *Page) FocusLost() {}

// TypedRune implements fyne.Focusable.
func (p *Page) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (p *Page) TypedKey(event *fyne.KeyEvent) { passKey(focusedCanvas(p), event) }
