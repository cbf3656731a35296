package chart

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
)

// Progress is a line of text over a thin bar. With no text it is blank.
type Progress struct {
	widget.BaseWidget
	text  string
	share float64
}

// NewProgress returns a blank one.
func NewProgress() *Progress {
	b := &Progress{}
	b.ExtendBaseWidget(b)
	return b
}

// Set takes the share that is done, from 0 to 1.
func (b *Progress) Set(text string, share float64) {
	b.text, b.share = text, share
	b.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (b *Progress) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(b, func(p *paint.Painter, box paint.Box) {
		if b.text == "" {
			return
		}
		box = box.Inset(0, (box.H-24)/2)
		bar := box.CutBottom(4)
		p.Text(box, b.text, paint.Small, colors.Muted)
		p.Fill(bar, 2, colors.Border)
		p.Fill(bar.CutLeft(bar.W*float32(b.share)), 2, colors.Accent)
	}, func() fyne.Size { return fyne.NewSize(40, 24) })
}
