package training

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/gradwire/gradwire/app/internal/chart"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/learn/dataset"
)

const (
	curvesView     = "Curves"
	parametersView = "Parameters"
	dataView       = "Data"
	trainingHeight = 270
)

var trainingViews = []string{curvesView, parametersView, dataView}

// trainingPage has the controls over the settings, and beside those one of the views.
type trainingPage struct {
	t          *training
	content    *fyne.Container
	play, back *ui.Button
	progress   *chart.Progress
	views      *ui.Tabs
	settings   *trainingForm
	curves     *chart.Curves
	parameters *chart.Parameters
	data       *dataForm

	troubleRow *fyne.Container
	trouble    *ui.Label
	culprit    *ui.Button
}

func newTrainingPage(t *training, toggle, step, reset host.Action) *trainingPage {
	const settingsWidth = 200
	p := &trainingPage{
		t: t, progress: chart.NewProgress(), views: ui.NewTabs(trainingViews...), settings: newTrainingForm(t), data: newDataForm(t),
		play:    ui.NewPrimaryButton(trainText, t.Guarded(toggle.Do)).Reserve(pauseTrainText).WithTip(toggle.Tip()),
		back:    host.Button(t, "↺ Reset", reset),
		curves:  chart.NewCurves(""),
		trouble: ui.NewLabel("").Wrapped(),
	}
	p.parameters = chart.NewParameters(func(id string) {
		if entry := t.entryTitled(id); entry != nil {
			t.view.GoTo(entry)
		}
	})
	p.culprit = ui.NewLink("Go to the node", t.Guarded(func() {
		if entry := t.culprit(); entry != nil {
			t.view.GoTo(entry)
		}
	}))
	p.troubleRow = container.NewBorder(nil, nil, nil, container.NewVBox(p.culprit), p.trouble)
	p.troubleRow.Hide()

	views := []fyne.CanvasObject{p.curves, p.parameters, p.data.content}
	stack := container.NewStack(views...)
	ui.ShowOnly(stack, p.curves)
	p.views.Gap, p.views.OnSelected = 16, func(index int) {
		ui.ShowOnly(stack, views[index])
		p.refresh()
	}
	head := container.NewBorder(nil, nil, container.NewHBox(p.play, host.Button(t, "One step", step), p.back), p.views, ui.Inset(10, 0, p.progress))
	strut := container.NewGridWrap(fyne.NewSize(settingsWidth, 0), layout.NewSpacer())
	left := container.New(layout.NewCustomPaddedLayout(0, 0, 0, 4), container.NewStack(strut, p.settings.content))
	body := container.NewBorder(nil, nil, left, nil, container.NewBorder(p.troubleRow, nil, nil, nil, stack))
	p.content = container.New(layout.NewCustomPaddedLayout(2, 8, ui.Margin, ui.Margin), container.NewBorder(head, nil, nil, nil, body))
	return p
}

// open brings the page to the front, at a view unless that is empty.
func (p *trainingPage) open(view string) {
	p.t.ShowPage(trainingTab)
	p.views.Select(slices.Index(trainingViews, view))
}

func (p *trainingPage) refresh() {
	t := p.t
	p.play.SetText(t.toggleText())
	p.back.SetEnabled(t.job != nil)
	p.settings.refresh()
	if p.data.content.Visible() {
		p.data.refresh()
	}
	switch {
	case dataset.WantsFolder(t.doc.Current()):
		p.curves.Empty = "This graph learns from a folder in MNIST's format. Train asks for it."
	case t.loss() == "":
		p.curves.Empty = "Wire data through layers to a crossEntropy or a squaredError, or choose a scalar as the loss."
	default:
		p.curves.Empty = fmt.Sprintf("Press Train to bring %s down.", t.loss())
	}
	p.showReport()
	p.showTrouble()
}

func (p *trainingPage) showReport() {
	report := p.t.report
	p.progress.Set(p.t.progressText(), float64(report.Step)/float64(max(report.Steps, report.Step, 1)))
	if p.curves.Visible() {
		p.curves.Set(report.Measures, report.Step)
	} else if p.parameters.Visible() {
		p.parameters.Set(report.Parameters)
	}
}

func (p *trainingPage) showTrouble() {
	text, ink := "", &ui.Colors.Problem
	if halt, halted := errors.AsType[*trainrun.Halt](p.t.trouble); halted && halt.Cause == nil {
		text, ink = fmt.Sprintf("Step %d has reached a breakpoint. Train goes on from there.", p.t.report.Step+1), &ui.Colors.Paused
	} else if halted {
		text = fmt.Sprintf("Stopped before the update: %v.", halt)
	} else if p.t.trouble != nil {
		text = fmt.Sprintf("Cannot train: %v.", p.t.trouble)
	}
	if lost := p.t.culprit() == nil; text != p.trouble.Text() || lost != p.culprit.Hidden {
		p.troubleRow.Hidden, p.culprit.Hidden = text == "", lost
		p.trouble.SetText(text)
		p.trouble.SetColor(ink)
		// Wrapped text knows its height only once it has its width.
		p.content.Refresh()
		p.content.Refresh()
	}
}

func (t *training) progressText() string {
	r := t.report
	switch {
	case t.running() && t.until == 0:
		return "Preparing…"
	case t.job == nil:
		return ""
	}
	text := fmt.Sprintf("step %d of %d", r.Step, r.Steps)
	if epochs := func(steps int) int { return (steps + r.StepsPerEpoch - 1) / r.StepsPerEpoch }; r.StepsPerEpoch > 1 {
		text = fmt.Sprintf("epoch %d of %d", epochs(r.Step), epochs(r.Steps))
	}
	if t.running() && r.Left > 0 {
		text += fmt.Sprintf(" · %v left", (r.Left + time.Second - 1).Truncate(time.Second))
	}
	return text
}
