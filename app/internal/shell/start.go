package shell

import (
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/draw/picture"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// startPage is what the window shows when no document is in front: ways to begin, recent files and the examples.
type startPage struct {
	shell    *Shell
	content  *ui.Page
	status   *ui.StatusBar
	recent   *fyne.Container
	examples []assets.Example
	cards    []*ui.Card
	// drawnIn is the theme of the thumbnails, or nil before the page is first shown.
	drawnIn *theme.Colors
}

func newStartPage(s *Shell) *startPage {
	const columnWidth = 232
	p := &startPage{shell: s, status: ui.NewStatusBar(), recent: container.NewVBox(), examples: assets.ListExamples()}
	grid := ui.NewCardGrid()
	for _, example := range p.examples {
		card := ui.NewCard(example.Title, example.About, s.guarded(func() { s.openExample(example.Name) }))
		p.cards = append(p.cards, card)
		grid.Add(card)
	}
	newFile, open := s.newAction(), s.openAction()
	head := container.NewVBox(
		container.NewGridWrap(fyne.NewSize(columnWidth, 34), ui.NewTitle(appName)),
		ui.NewMuted(aboutText+".").Wrapped(),
		ui.Inset(0, 12, container.NewGridWithColumns(2,
			ui.NewPrimaryButton("New graph", s.guarded(newFile.Do)).WithTip(newFile.Tip()),
			ui.NewOutlinedButton(open.Label, s.guarded(open.Do)).WithTip(open.Tip()))),
		ui.NewHeading("Recent files"),
	)
	left := container.New(layout.NewCustomPaddedLayout(16, 0, 24, 24),
		container.NewBorder(head, nil, nil, nil, container.NewVScroll(p.recent)))
	right := container.NewBorder(ui.Inset(0, 8, ui.NewHeading("Examples")), nil, nil, nil, container.NewVScroll(grid))
	p.content = ui.NewPage(container.NewBorder(nil, p.status, left, nil, container.New(layout.NewCustomPaddedLayout(4, 0, 0, 0), right)))
	p.status.SetRight(assets.Version)
	return p
}

func (p *startPage) refresh() {
	s := p.shell
	p.status.SetMessage("Drop a graph or an ONNX model here to open it  ·  " + host.CtrlShift(fyne.KeyP).String() + " lists every action")
	p.recent.Objects = nil
	for _, path := range s.prefs.Recent {
		p.recent.Add(ui.NewFileLink(filepath.Base(path), filepath.Dir(path), s.guarded(func() { s.Open(path) })))
	}
	if len(s.prefs.Recent) == 0 {
		p.recent.Add(ui.NewMuted("None yet."))
	}
	if p.drawnIn != s.colors {
		p.drawnIn = s.colors
		p.drawThumbnail(0, s.colors)
	}
	p.content.Refresh()
}

// drawThumbnail draws one in the background, at twice its size for dense screens, and then goes on to the next.
func (p *startPage) drawThumbnail(index int, colors *theme.Colors) {
	if index == len(p.examples) {
		return
	}
	p.shell.Background(func() func() {
		doc, err := readExample(p.examples[index].Name)
		if err != nil {
			return func() { p.drawThumbnail(index+1, colors) } // a click on it says why
		}
		thumbnail := picture.Thumbnail(doc, 2*ui.PictureWidth, 2*ui.PictureHeight, colors)
		return func() {
			if colors == p.drawnIn {
				p.cards[index].SetPicture(thumbnail)
				p.drawThumbnail(index+1, colors)
			}
		}
	}, nil)
}
