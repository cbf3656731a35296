package inspect

import (
	"math"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/tensor"
)

// The ways to read a quantised value.
var readings = []string{"Stored", "Numbers"}

// Limits returns how the value on show sits in its type's range, as far as that is known yet.
func (p *Panel) Limits() api.Limits {
	if p.losses.result != nil && p.losses.result.Stored != nil {
		return *p.losses.result.Stored
	}
	limits := api.Limits{DType: p.value.DType(), Statistics: p.summary.result}
	if p.losses.result != nil {
		limits.Losses = p.losses.result.Losses
	}
	return limits
}

// askLosses has the run say what the value's type lost, once the statistics show that to be worth the work.
func (p *Panel) askLosses() {
	if _, fromRun := p.value.source.(api.RunValue); fromRun && (p.facts.Dequantized || p.Limits().Notable()) {
		p.losses.ask(p.value, p.value.Len(), api.Query{Losses: true}, func(answer api.Answer) *api.Answer { return &answer }, p.Refresh)
	}
}

// drawLimits draws the type's range as a bar with the value's part filled, and says what did not fit.
func (p *Panel) drawLimits(painter *paint.Painter, box *paint.Box) {
	limits := p.Limits()
	if !limits.Notable() || p.value.Len() == 0 {
		return
	}
	ink := colors.Muted
	if limits.Harmed() {
		ink = colors.Problem
	}
	box.CutTop(6)
	bar := box.CutTop(5)
	painter.Fill(bar, 2, colors.Border)
	if limits.Finite > 0 {
		from, to := extent(limits)
		filled := paint.Box{X: bar.X + (bar.W-3)*from, Y: bar.Y, W: (bar.W-3)*(to-from) + 3, H: bar.H}
		painter.Fill(filled, 2, colors.Port(theme.KindOf(limits.DType)))
	}
	left, right := passedEnds(limits)
	if left {
		painter.Fill(bar.CutLeft(8), 2, ink)
	}
	if right {
		painter.Fill(bar.CutRight(8), 2, ink)
	}
	box.CutTop(3)
	for _, line := range paint.Small.Wrap(limits.Reach(), box.W) {
		painter.Text(box.CutTop(paint.Small.LineHeight()), line, paint.Small, ink)
	}
	// The line is kept while it is empty, so that the table does not jump when the run answers.
	lines := paint.Small.Wrap(limits.Shares(), box.W)
	for _, line := range lines {
		painter.Text(box.CutTop(paint.Small.LineHeight()), line, paint.Small, colors.Text)
	}
	if len(lines) == 0 {
		box.CutTop(paint.Small.LineHeight())
	}
}

// passedEnds says which ends of the bar some element went beyond. A float's bar has magnitudes, so either sign passes its right end.
func passedEnds(l api.Limits) (left, right bool) {
	if l.DType.IsFloat() || l.Losses == nil {
		return false, l.Harmed()
	}
	return l.Losses.Below, l.Losses.Above
}

// extent returns the ends of the part of its type's range that a value takes, each from 0 to 1.
// For a float that is magnitudes, from the least that the type has, on a logarithmic scale.
func extent(l api.Limits) (from, to float32) {
	lowest, highest := l.DType.Range()
	if !l.DType.IsFloat() {
		all := api.Range{Low: lowest, High: highest}
		return float32(all.Share(l.Min)), float32(all.Share(l.Max))
	}
	least, _ := l.DType.Smallest()
	all := api.Range{Low: math.Log2(least), High: math.Log2(highest)}
	return 0, float32(all.Share(math.Log2(max(l.Limit(), least))))
}

// drawReading offers the two ways to read a quantised value.
func (p *Panel) drawReading(painter *paint.Painter, box *paint.Box) {
	if p.facts.Scale == "" {
		return
	}
	row := box.CutTop(28)
	painter.Place(p.reading, row.CutRight(p.reading.MinSize().Width).Inset(0, 1))
	row.CutRight(8)
	painter.Text(row, p.facts.Scale, paint.Small, colors.Muted)
	box.CutTop(4)
}

// isZeroed reports whether the user may wonder at zeros: a run has given a value with nothing else in it.
func (p *Panel) isZeroed() bool {
	s := p.summary.result
	return s != nil && p.facts.Editable && p.value.DType().IsFloat() && s.Zeros > 0 && s.Zeros == p.value.Len()
}

func (v *Value) isText() bool { return v.dtype == tensor.String }
