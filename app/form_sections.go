package app

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The parts of the form that only some nodes have.

func (f *nodeForm) button(text string, do func()) *ui.Button {
	return ui.NewOutlinedButton(text, f.guarded(do))
}

// outsideSection says how a body gets and gives values, which an empty one does not show.
func (f *nodeForm) outsideSection() []fyne.CanvasObject {
	if len(f.place) == 0 {
		return nil
	}
	return []fyne.CanvasObject{
		ui.Inset(0, 6, ui.NewMuted("Wire what this body gives back to results. Page Up leaves it.").Wrapped()),
		container.NewHBox(f.button(captureText, f.askCapture)),
	}
}

// dimsSection edits the graph's named dimensions, while no one node is selected.
func (f *nodeForm) dimsSection() []fyne.CanvasObject {
	var rows []fyne.CanvasObject
	for _, name := range slices.Sorted(maps.Keys(f.checked.Sizes)) {
		rows = append(rows, ui.NewMuted(name), f.field(func(*model.Entry) string { return strconv.Itoa(f.checked.Sizes[name]) }, func(text string) error {
			doc := *f.doc
			doc.Dims = map[string]int{}
			maps.Copy(doc.Dims, f.doc.Dims)
			size, err := strconv.Atoi(strings.TrimSpace(text))
			switch {
			case strings.TrimSpace(text) == "":
				delete(doc.Dims, name)
			case err != nil || size < 0:
				return fmt.Errorf("%s must be a whole number, 0 or more", name)
			default:
				doc.Dims[name] = size
			}
			f.apply("set "+name, &doc)
			return nil
		}))
	}
	if len(rows) == 0 {
		return nil
	}
	return []fyne.CanvasObject{
		ui.Inset(0, 8, ui.NewHeading("Named dimensions")), ui.NewForm(rows...), ui.NewMuted("Data that is fed overrides these sizes.").Wrapped(),
	}
}

func (f *nodeForm) valueSection() []fyne.CanvasObject {
	const longestShown = 4000
	text := func(entry *model.Entry) string {
		n := entry.Node
		if n.Value == nil {
			return ""
		}
		return strings.ReplaceAll(string(n.Value.JSON(longestShown)), "], ", "],\n ")
	}
	field := f.bind(ui.NewMultiLineEntry("", 4, nil), text, f.setValue)
	f.updates = append(f.updates, func(entry *model.Entry) {
		hint := "0, or [[1, 2], [3, 4]]"
		if entry.Node.Value != nil {
			hint = "too large to edit here"
		}
		field.SetPlaceHolder(hint)
	})
	setTo := func(value *model.Literal) { f.edit("set the value", func(n *model.Node) { n.Value = value }) }
	return []fyne.CanvasObject{
		ui.NewMuted("value: one number fills the shape"), field,
		container.NewHBox(
			f.button("Zeros", func() { setTo(zero()) }),
			f.button("Random", f.randomise),
			f.button("Clear", func() { setTo(nil) }),
		),
	}
}

func zero() *model.Literal { return model.TensorLiteral(tensor.Zeros(tensor.Float32)) }

func (f *nodeForm) setValue(text string) (err error) {
	var value *model.Literal
	if strings.TrimSpace(text) != "" {
		written, err := notation.FromTyped(text)
		if err != nil {
			return err
		}
		if value, err = model.TextLiteral(written); err != nil {
			return err
		}
	}
	f.edit("set the value", func(n *model.Node) { n.Value = value })
	return nil
}

func (f *nodeForm) randomise() {
	checked, entry := f.checked, f.entry
	if entry.Op == nil {
		// The old value may be what is wrong, as after a change of shape.
		place, id := entry.Scope.Place, entry.Node.ID
		checked = edit.Change(f.doc, place, func(n *model.Node) { n.Value = zero() }, id).Check(f.options())
		entry = checked.At(place).Resolve(id)
	}
	if entry.Cause != nil {
		f.complain(entry.Cause)
		return
	}
	data, err := feed.Random(checked, entry, f.nextRun().Number)
	if err != nil {
		f.complain(err)
		return
	}
	f.edit("set the value", func(n *model.Node) { n.Value = model.TensorLiteral(data) })
}

func (f *nodeForm) feedSection(fed bool) []fyne.CanvasObject {
	if !fed {
		return []fyne.CanvasObject{container.NewHBox(f.button(feedText, func() { f.askFeedFile(f.entry) }))}
	}
	about := ui.NewLabel("").Wrapped()
	allow := f.button("Allow", func() {
		f.feeds.allow(f.entry.Node.Feed.Path)
		f.recheck()
	})
	rows := f.button("Change…", func() { f.askFeed(f.entry, *f.entry.Node.Feed) })
	buttons := container.NewHBox(allow, rows,
		f.button("Other file…", func() { f.askFeedFile(f.entry) }),
		f.button("Remove", func() { f.edit("remove the feed", func(n *model.Node) { n.Feed = nil }) }),
	)
	f.updates = append(f.updates, func(entry *model.Entry) {
		about.SetText(describeFeed(entry.Node.Feed))
		allowed := f.feeds.permit(f.doc.Dir, entry.Node.Feed.Path) == nil
		allow.Hidden, rows.Hidden = allowed, !allowed
		buttons.Refresh()
	})
	return []fyne.CanvasObject{ui.Inset(0, 4, container.NewVBox(ui.NewMuted("fed from"), about)), buttons}
}

func describeFeed(f *model.Feed) string {
	parts := []string{filepath.Base(f.Path)}
	if f.Key != "" {
		parts = append(parts, "array "+f.Key)
	}
	if f.Rows != "" {
		parts = append(parts, "rows "+f.Rows)
	}
	if len(f.Reshape) > 0 {
		parts = append(parts, "as "+strings.ReplaceAll(fmt.Sprint(f.Reshape), " ", ","))
	}
	if f.Image.Layout != "" {
		parts = append(parts, f.Image.Layout, f.Image.Scaling)
	}
	if f.Scale != 0 {
		parts = append(parts, fmt.Sprintf("× %.4g", f.Scale))
	}
	return strings.Join(parts, ", ")
}

func (f *nodeForm) groupField() fyne.CanvasObject {
	field := f.field(func(entry *model.Entry) string { return entry.Node.Group }, func(text string) error {
		f.edit("set the group", func(n *model.Node) { n.Group = strings.TrimSpace(text) })
		return nil
	})
	field.PlaceHolder = "a path such as model/dense"
	return field
}

func (f *nodeForm) bodySection(entry *model.Entry) (parts []fyne.CanvasObject) {
	for i, body := range entry.Bodies {
		parts = append(parts, container.NewHBox(f.button(enterText(body), func() { f.enter(f.entry.Bodies[i].Place) })))
	}
	switch {
	case entry.Node.Is(ops.Loop):
		remove := f.button("Remove the last carry", func() {
			f.apply("remove a carry", edit.RemoveCarry(f.doc, f.entry.Scope.Place, f.entry.Node.ID))
		})
		f.updates = append(f.updates, func(entry *model.Entry) { remove.SetEnabled(len(entry.Node.Inputs) > 1 && len(entry.Bodies) == 1) })
		parts = append(parts, container.NewHBox(remove), ui.NewMuted("To add a carry, wire the hollow input.").Wrapped())
	case entry.Node.Is(ops.Branch):
		remove := f.button("Remove the last", func() {
			f.edit("remove a branch", func(n *model.Node) { n.Bodies = slices.Delete(n.Bodies, len(n.Bodies)-1, len(n.Bodies)) })
		})
		remove.SetEnabled(len(entry.Bodies) > 0)
		parts = append(parts, container.NewHBox(f.button("Add a branch", func() {
			f.edit("add a branch", func(n *model.Node) { n.Bodies = append(n.Bodies, &model.Body{Outputs: make([]model.Ref, 1)}) })
		}), remove))
	}
	return parts
}

func (f *nodeForm) gradientSection(entry *model.Entry) []fyne.CanvasObject {
	if origin := entry.Node.Origin; origin == nil || len(origin.Forward) == 0 {
		return nil
	}
	about := ui.NewLabel("").Wrapped()
	forward := f.button("Go to that node", func() { f.goTo(f.checked.Forward(f.entry)) })
	again := f.button("Derive again", f.deriveAgain)
	f.updates = append(f.updates, func(entry *model.Entry) {
		text := "Part of the gradient of " + strings.Join(entry.Node.Origin.Forward, " › ") + "."
		if entry.Stale {
			text += " It is stale: the graph has changed since it was derived."
		}
		about.SetText(text)
		forward.SetEnabled(f.checked.Forward(entry) != nil)
		again.SetEnabled(entry.Stale)
	})
	return []fyne.CanvasObject{about, container.NewHBox(forward, again)}
}
