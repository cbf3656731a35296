package host

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// FormSection is a feature's part of the Node page.
type FormSection struct {
	// Key differs whenever other widgets are needed. Build is called only then, and when the selection changes.
	Key   string
	Build func(f *Form) []fyne.CanvasObject
	// Whole says that the section describes the selected box, and stands in place of its result's op and attributes.
	Whole bool
	Slot  Slot
}

// Slot is where a section lies on the Node page.
type Slot int

const (
	// Middle is under the node's name and attributes.
	Middle Slot = iota
	// WithAttributes is above Middle, and shows only where the op and its attributes do.
	WithAttributes
	// End is under the links to other nodes and bodies.
	End
)

// Form is the Node page as its sections see it. It makes fields that follow the selected node.
type Form struct {
	// Entry is the selected node in the latest check, or nil.
	Entry *model.Entry
	// Updating is set while the fields are being filled in, which does not count as the user's edit.
	Updating bool
	Column   *fyne.Container
	Fields   []*ui.Entry
	// Problem ends the column.
	Problem *ui.Label

	host    Host
	updates []func(*model.Entry)
}

// NewForm returns an empty form.
func NewForm(h Host) *Form { return &Form{host: h, Column: container.NewVBox()} }

// Reset forgets the fields, before others are made for entry.
func (f *Form) Reset(entry *model.Entry) { f.Entry, f.updates, f.Fields = entry, nil, nil }

// OnUpdate has update called at each refresh, to put the entry's state into a widget.
func (f *Form) OnUpdate(update func(*model.Entry)) { f.updates = append(f.updates, update) }

// Update puts the entry's state into all the widgets.
func (f *Form) Update(entry *model.Entry) {
	f.Entry, f.Updating = entry, true
	for _, update := range f.updates {
		update(entry)
	}
	f.Updating = false
	f.Column.Refresh()
}

// Edit changes the form's node, which may lie outside the body on the canvas.
func (f *Form) Edit(what string, change func(*model.Node)) { f.EditNode(f.Entry, what, change) }

// EditNode is Edit for another node.
func (f *Form) EditNode(entry *model.Entry, what string, change func(*model.Node)) {
	if doc, id := f.host.Document(), entry.Node.ID; !f.Updating {
		doc.Apply(what+" of "+id, edit.Change(doc.Current(), entry.Scope.Place, change, id))
	}
}

// Button returns one that suits the form.
func (f *Form) Button(text string, do func()) *ui.Button {
	return ui.NewOutlinedButton(text, f.host.Guarded(do))
}

// Field returns a field of one line, as Bind says.
func (f *Form) Field(get func(*model.Entry) string, set func(text string) error) *ui.Entry {
	return f.Bind(ui.NewEntry("", nil), get, set)
}

// Bind keeps a field showing get. What set refuses stays in the field, with the reason under the form.
func (f *Form) Bind(field *ui.Entry, get func(*model.Entry) string, set func(text string) error) *ui.Entry {
	field.OnCommit = func(text string) {
		if f.Updating || !slices.Contains(f.Fields, field) {
			return
		}
		if err := set(text); err != nil {
			f.ShowProblem(err.Error())
			f.host.Complain(err)
		}
	}
	f.Fields = append(f.Fields, field)
	f.OnUpdate(func(entry *model.Entry) {
		if !field.Editing() {
			field.SetText(get(entry))
		}
	})
	return field
}

// ShowProblem puts a message under the form.
func (f *Form) ShowProblem(message string) {
	f.Problem.SetText(message)
	f.Column.Refresh()
}
