package training

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/gradwire/gradwire/app/internal/chart"
	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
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
	head := container.NewBorder(nil, nil, container.NewHBox(p.play, host.Button(t, "One step", step), p.back),
		p.views, ui.Inset(10, 0, p.progress))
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
	if r.Skipped > 0 {
		text += " · " + humanize.Count(r.Skipped, "overflow")
	}
	if t.running() && r.Left > 0 {
		text += fmt.Sprintf(" · %v left", (r.Left + time.Second - 1).Truncate(time.Second))
	}
	return text
}

const (
	chooseText = "choose…"
	// mostListedScalars keeps a list of a large model's scalars on the screen. A node's own menu reaches the others.
	mostListedScalars = 16
)

// firstSettings lead the form, since they are changed most.
var firstSettings = []string{"optimizer", "lr", "epochs", "batch"}

// trainingForm edits the document's settings of training.
type trainingForm struct {
	t          *training
	content    fyne.CanvasObject
	rows       *fyne.Container
	loss, plot *ui.Select
	fields     []trainingField
	// shown is the check that the fields show.
	shown *model.Checked
}

type trainingField struct {
	dialogs.SettingField
	name string
	row  fyne.CanvasObject
}

func newTrainingForm(t *training) *trainingForm {
	const captionWidth, fieldWidth, rowHeight = 82, 104, 28
	f := &trainingForm{t: t, rows: container.New(layout.NewCustomPaddedVBoxLayout(5))}
	add := func(caption, field fyne.CanvasObject) fyne.CanvasObject {
		row := container.NewHBox(container.NewGridWrap(fyne.NewSize(captionWidth, rowHeight), caption),
			container.NewGridWrap(fyne.NewSize(fieldWidth, rowHeight), field))
		f.rows.Add(row)
		return row
	}
	f.loss = ui.NewSelect(nil, "", func(id string) { t.Guarded(func() { t.setLoss(id) })() })
	f.plot = ui.NewSelect(nil, "", func(id string) { t.Guarded(func() { t.togglePlot(id) })() })
	newText := func(_ func() string, set func(string) error) *ui.Entry {
		return ui.NewEntry("", func(text string) {
			if err := set(text); err != nil {
				f.shown = nil
				f.refresh()
				t.Complain(err)
			}
		})
	}
	rank := func(def setting.Def) uint { return uint(slices.Index(firstSettings, def.Name)) }
	for _, def := range slices.SortedStableFunc(slices.Values(setting.Training),
		func(a, b setting.Def) int { return cmp.Compare(rank(a), rank(b)) }) {
		if def.Name == "loss" {
			add(dialogs.SettingCaption(def), f.loss)
			f.rows.Objects = slices.Concat(f.rows.Objects[len(firstSettings):], f.rows.Objects[:len(firstSettings)])
			add(ui.NewCaption("plot", "another scalar to draw a curve of, or to stop drawing"), f.plot)
			continue
		}
		field := dialogs.NewSettingField(t, def, newText, func(value ops.Attr) error { return t.set(def.Name, value) })
		f.fields = append(f.fields, trainingField{field, def.Name, add(dialogs.SettingCaption(def), field.CanvasObject)})
	}
	f.content = container.NewVScroll(f.rows)
	return f
}

func (f *trainingForm) refresh() {
	t := f.t
	if f.shown == t.doc.Checked() {
		return
	}
	f.shown = t.doc.Checked()
	written := setting.Started(t.doc.Current()).Training
	values, faulty := setting.Training.Read(written)
	for _, field := range f.fields {
		if field.Show(written[field.name]); faulty != nil || setting.Matters(field.name, values) {
			field.row.Show()
		} else {
			field.row.Hide()
		}
	}
	var losses, others []string
	loss := t.loss()
	// The last nodes are the likeliest.
	for _, entry := range slices.Backward(t.scalars()) {
		if id := entry.Node.ID; len(losses) < mostListedScalars && entry.Node.Op != "variable" && ops.Floats.Has(entry.Output(0).Type()) {
			losses = append(losses, id)
		}
		if id := entry.Node.ID; id != loss && (len(others) < mostListedScalars || entry.Node.Watched) {
			others = append(others, id)
		}
	}
	f.loss.SetOptions(losses, cmp.Or(loss, chooseText))
	if len(others) == 0 {
		f.plot.SetOptions(nil, "no others")
	} else {
		f.plot.SetOptions(others, chooseText)
	}
	f.content.Refresh()
}

// loss returns the ID of the one that is chosen or plain to guess, or nothing.
func (t *training) loss() string {
	if id, _ := notation.Unquote(t.doc.Current().Training["loss"]); id != "" {
		return id
	}
	return t.doc.Checked().GuessLoss()
}

func (t *training) set(name string, value ops.Attr) (err error) {
	t.between(func() {
		var doc *model.Document
		if doc, err = setting.SetTraining(setting.Started(t.doc.Current()), ops.Attrs{name: value}); err == nil {
			t.trouble = nil
			t.doc.ApplyToView("set "+name, doc)
		}
	})
	return err
}

func (t *training) setLoss(id string) {
	t.Report(t.set("loss", ops.Text(id)))
}

// togglePlot changes the node's watch, which serves the debugger too.
func (t *training) togglePlot(id string) {
	t.doc.ApplyToView("plot "+id, edit.Change(t.doc.Current(), nil, func(n *model.Node) { n.Watched = !n.Watched }, id))
}

func (t *training) nodeActions(_ *diagram.Box, entry *model.Entry) []host.Action {
	id := entry.Node.ID
	if !isScalar(entry) || id == t.loss() {
		return nil
	}
	plot := "Plot in training"
	if entry.Node.Watched {
		plot = "Stop plotting in training"
	}
	return []host.Action{{Label: "Use as the loss", Do: func() { t.setLoss(id) }}, {Label: plot, Do: func() { t.togglePlot(id) }}}
}

// renamedLoss returns doc with its loss following a node that an edit has renamed, or unset if that node has gone.
func (t *training) renamedLoss(doc *model.Document) *model.Document {
	id, _ := notation.Unquote(doc.Training["loss"])
	at := t.doc.Current().Index(id)
	if at < 0 || doc.Index(id) >= 0 {
		return doc
	}
	var loss ops.Attr
	if len(doc.Nodes) == len(t.doc.Current().Nodes) && t.doc.Current().Index(doc.Nodes[at].ID) < 0 {
		loss = ops.Text(doc.Nodes[at].ID)
	}
	if changed, err := setting.SetTraining(doc, ops.Attrs{"loss": loss}); err == nil {
		return changed
	}
	return doc
}

// scalars lists the nodes that could be the loss, or be plotted.
func (t *training) scalars() (entries []*model.Entry) {
	for _, entry := range t.doc.Checked().Top.Entries {
		if isScalar(entry) && entry.Node.Op != "constant" && !entry.Node.Mode {
			entries = append(entries, entry)
		}
	}
	return entries
}

func isScalar(entry *model.Entry) bool {
	if entry.Op == nil || entry.Scope.Owner != nil || len(entry.Op.Outputs()) == 0 {
		return false
	}
	value := entry.Output(0).Type()
	return value.Stack == 0 && value.Shape.Known() && value.Shape.Size() == 1
}

func (t *training) watchedScalars() (ids []string) {
	for _, entry := range t.scalars() {
		if entry.Node.Watched && entry.Node.ID != t.loss() {
			ids = append(ids, entry.Node.ID)
		}
	}
	return ids
}
