package inspect

import (
	"slices"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
)

const (
	figuresHeight   = 36
	histogramHeight = 64
)

var figureNames = [...]string{"min", "max", "mean", "std", "NaN/Inf"}

// figures returns the text under each of figureNames. s is nil while it is being computed.
func figures(t *Value, s *api.Statistics) [len(figureNames)]string {
	if s == nil {
		return [...]string{"…", "…", "…", "…", "…"}
	}
	faults := "0"
	if s.NaNs+s.Infs > 0 {
		faults = briefCount(s.NaNs) + "/" + briefCount(s.Infs)
	}
	if s.Finite == 0 {
		return [...]string{"–", "–", "–", "–", faults}
	}
	extreme := func(exact string, x float64) string {
		if !t.DType().IsFloat() && len(exact) <= len("-1.23e18") {
			return exact
		}
		return brief(x)
	}
	return [...]string{extreme(s.MinText, s.Min), extreme(s.MaxText, s.Max), brief(s.Mean), brief(s.Std), faults}
}

func briefCount(n int) string {
	if n < 1e5 {
		return humanize.Whole(n)
	}
	return scientific(float64(n), 1)
}

// drawFigures gives each figure the width that it needs, and an equal share of the rest.
func drawFigures(p *paint.Painter, box paint.Box, t *Value, s *api.Statistics) {
	const leastGap = 6
	texts := figures(t, s)
	var widths [len(texts)]float32
	var font paint.Font
	var gap float32
	for _, size := range []float32{12, 11, 10, 9, 8} {
		font = paint.Font{Size: size, Style: paint.Mono.Style}
		spare := box.W
		for i, text := range texts {
			widths[i] = max(font.Width(text), paint.Caption.Width(figureNames[i]))
			spare -= widths[i]
		}
		if gap = spare / float32(len(texts)); gap >= leastGap {
			break
		}
	}
	for i, text := range texts {
		column, ink := box.CutLeft(widths[i]+gap), colors.Text
		if i == len(texts)-1 && s != nil && s.NaNs+s.Infs > 0 {
			ink = colors.Problem
		}
		p.Text(column.CutTop(16), figureNames[i], paint.Caption, colors.Muted)
		p.Text(column.CutTop(18), text, font, ink)
	}
}

func drawHistogram(p *paint.Painter, box paint.Box, s *api.Statistics) {
	if s == nil || s.Finite == 0 {
		p.Fill(box.CutBottom(1), 0, colors.Border)
		if s != nil {
			p.TextCentre(box, "No finite values", paint.Small, colors.Muted)
		}
		return
	}
	const widestBar, lowestBar = 40, 2
	p.Fill(paint.Box{X: box.X, Y: box.Y + box.H - 1, W: box.W, H: 1}, 0, colors.Border)
	tallest := float32(slices.Max(s.Histogram))
	pitch := (box.W + 1) / float32(len(s.Histogram))
	for _, count := range s.Histogram {
		if bar := box.CutLeft(pitch); count > 0 {
			bar.CutRight(1)
			bar = bar.Inset(max(bar.W-widestBar, 0)/2, 0)
			p.Fill(bar.CutBottom(max(box.H*float32(count)/tallest, lowestBar)), 0, colors.Accent)
		}
	}
}
