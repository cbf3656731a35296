package training

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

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
		row := container.NewHBox(container.NewGridWrap(fyne.NewSize(captionWidth, rowHeight), caption), container.NewGridWrap(fyne.NewSize(fieldWidth, rowHeight), field))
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
	for _, def := range slices.SortedStableFunc(slices.Values(setting.Training), func(a, b setting.Def) int { return cmp.Compare(rank(a), rank(b)) }) {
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
	return setting.GuessLoss(t.doc.Checked())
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
	if err := t.set("loss", ops.Text(id)); err != nil {
		t.Complain(err)
	}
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
