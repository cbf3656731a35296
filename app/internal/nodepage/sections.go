package nodepage

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// dimsSection edits the graph's named dimensions, while no one node is selected.
func (f *Page) dimsSection() []fyne.CanvasObject {
	var rows []fyne.CanvasObject
	for _, name := range slices.Sorted(maps.Keys(f.doc.Checked().Sizes)) {
		current := func(*model.Entry) string { return strconv.Itoa(f.doc.Checked().Sizes[name]) }
		rows = append(rows, ui.NewMuted(name), f.Field(current, func(text string) error {
			doc := *f.doc.Current()
			doc.Dims = map[string]int{}
			maps.Copy(doc.Dims, f.doc.Current().Dims)
			size, err := strconv.Atoi(strings.TrimSpace(text))
			switch {
			case strings.TrimSpace(text) == "":
				delete(doc.Dims, name)
			case err != nil || size < 0:
				return fmt.Errorf("%s must be a whole number, 0 or more", name)
			default:
				doc.Dims[name] = size
			}
			f.doc.Apply("set "+name, &doc)
			return nil
		}))
	}
	if len(rows) == 0 {
		return nil
	}
	return []fyne.CanvasObject{
		ui.Inset(0, 8, ui.NewHeading("Named dimensions")), ui.NewForm(rows...),
		ui.NewMuted("Data that is fed overrides these sizes.").Wrapped(),
	}
}

func (f *Page) valueSection() []fyne.CanvasObject {
	const longestShown = 4000
	text := func(entry *model.Entry) string {
		n := entry.Node
		if n.Value == nil {
			return ""
		}
		return strings.ReplaceAll(string(n.Value.JSON(longestShown)), "], ", "],\n ")
	}
	field := f.Bind(ui.NewMultiLineEntry("", 4, nil), text, f.setValue)
	f.OnUpdate(func(entry *model.Entry) {
		hint := "0, or [[1, 2], [3, 4]]"
		if entry.Node.Value != nil {
			hint = "too large to edit here"
		}
		field.SetPlaceHolder(hint)
	})
	setTo := func(value *model.Literal) { f.Edit("set the value", func(n *model.Node) { n.Value = value }) }
	return []fyne.CanvasObject{
		ui.NewMuted("value: one number fills the shape"), field,
		container.NewHBox(
			f.Button("Zeros", func() { setTo(zero()) }),
			f.Button("Random", f.randomize),
			f.Button("Clear", func() { setTo(nil) }),
		),
	}
}

func zero() *model.Literal { return model.TensorLiteral(tensor.Zeros(tensor.Float32)) }

func (f *Page) setValue(text string) (err error) {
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
	f.Edit("set the value", func(n *model.Node) { n.Value = value })
	return nil
}

func (f *Page) randomize() {
	checked, entry := f.doc.Checked(), f.Entry
	if entry.Op == nil {
		// The old value may be what is wrong, as after a change of shape.
		place, id := entry.Scope.Place, entry.Node.ID
		checked = edit.Change(f.doc.Current(), place, func(n *model.Node) { n.Value = zero() }, id).Check(f.doc.Options())
		entry = checked.At(place).Resolve(id)
	}
	if entry.Cause != nil {
		f.Complain(entry.Cause)
		return
	}
	data, err := feed.Random(checked, entry, f.Run().NextRun().Number)
	if f.Report(err) {
		return
	}
	f.Edit("set the value", func(n *model.Node) { n.Value = model.TensorLiteral(data) })
}

func (f *Page) groupField() fyne.CanvasObject {
	field := f.Field(func(entry *model.Entry) string { return entry.Node.Group }, func(text string) error {
		f.Edit("set the group", func(n *model.Node) { n.Group = strings.TrimSpace(text) })
		return nil
	})
	field.PlaceHolder = "a path such as model/dense"
	return field
}

func (f *Page) bodySection(entry *model.Entry) (parts []fyne.CanvasObject) {
	for i, body := range entry.Bodies {
		parts = append(parts, container.NewHBox(f.Button(view.EnterText(body), func() { f.view.Enter(f.Entry.Bodies[i].Place) })))
	}
	switch {
	case entry.Node.Is(ops.Loop):
		remove := f.Button("Remove the last carry", func() {
			f.doc.Apply("remove a carry", edit.RemoveCarry(f.doc.Current(), f.Entry.Scope.Place, f.Entry.Node.ID))
		})
		f.OnUpdate(func(entry *model.Entry) { remove.SetEnabled(len(entry.Node.Inputs) > 1 && len(entry.Bodies) == 1) })
		parts = append(parts, container.NewHBox(remove), ui.NewMuted("To add a carry, wire the hollow input.").Wrapped())
	case entry.Node.Is(ops.Branch):
		remove := f.Button("Remove the last", func() {
			f.Edit("remove a branch", func(n *model.Node) { n.Bodies = slices.Delete(n.Bodies, len(n.Bodies)-1, len(n.Bodies)) })
		})
		remove.SetEnabled(len(entry.Bodies) > 0)
		parts = append(parts, container.NewHBox(f.Button("Add a branch", func() {
			f.Edit("add a branch", func(n *model.Node) { n.Bodies = append(n.Bodies, &model.Body{Outputs: make([]model.Ref, 1)}) })
		}), remove))
	}
	return parts
}

// The form's fields for an op's attributes.

// strayAttrs lists the attributes that the node has and its op does not.
func strayAttrs(n *model.Node) []string {
	def, unknown := ops.Lookup(n.Op)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.Attrs)), func(name string) bool {
		return unknown == nil && slices.ContainsFunc(def.Attrs, func(attr ops.AttrDef) bool { return attr.Name == name })
	})
}

// setAttr removes the attribute if value is nil.
func (f *Page) setAttr(name string, value json.RawMessage) {
	f.EditNode(f.principal(f.Entry), "set "+name, func(n *model.Node) { edit.SetAttr(n, name, value) })
}

func (f *Page) attr(entry *model.Entry, name string) json.RawMessage {
	return f.principal(entry).Node.Attrs[name]
}

func (f *Page) attrField(def ops.AttrDef) fyne.CanvasObject {
	set := func(value json.RawMessage) { f.setAttr(def.Name, value) }
	// current is the attribute as the node has it, or else its default.
	current := func(entry *model.Entry) ops.Attr {
		if value, err := notation.ParseAttr(def, f.attr(entry, def.Name)); err == nil && value != nil {
			return value
		}
		return def.Default
	}
	switch def.Kind {
	case ops.BoolKind:
		check := ui.NewCheck("", false, func(on bool) { set(notation.FormatAttr(ops.Bool(on))) })
		f.OnUpdate(func(entry *model.Entry) { check.SetChecked(current(entry) == ops.Bool(true)) })
		return check
	case ops.DTypeKind:
		return f.dtypeField(def, current, set)
	}
	field := f.Field(func(e *model.Entry) string { return notation.AttrForTyping(f.attr(e, def.Name)) }, func(text string) error {
		value, err := notation.AttrFromTyped(def, text)
		if err == nil {
			set(value)
		}
		return err
	})
	if def.Default != nil {
		field.PlaceHolder = notation.AttrForTyping(notation.FormatAttr(def.Default))
	}
	return field
}

// choosableTypes lists the types that ops compute in before those that are only stored. Each kind stays together.
func choosableTypes() []tensor.DType {
	rank := func(dtype tensor.DType) int {
		return slices.Index([]bool{
			dtype.HasArithmetic() && dtype.IsFloat(), dtype.HasArithmetic() && dtype.IsInteger() && !dtype.IsUnsigned(),
			dtype.HasArithmetic() && dtype.IsUnsigned(), dtype == tensor.Bool, dtype == tensor.String, true,
		}, true)
	}
	all := tensor.DTypes()
	slices.SortStableFunc(all, func(a, b tensor.DType) int {
		if a.IsInteger() && rank(a) == rank(b) && a.HasArithmetic() {
			return b.Bits() - a.Bits()
		}
		return rank(a) - rank(b)
	})
	return all
}

func (f *Page) dtypeField(def ops.AttrDef, current func(*model.Entry) ops.Attr, set func(json.RawMessage)) fyne.CanvasObject {
	const unset = "as the operands"
	var options []string
	if def.Default == nil {
		options = []string{unset}
	}
	for _, dtype := range choosableTypes() {
		options = append(options, dtype.String())
	}
	chooser := ui.NewSelect(options, options[0], func(option string) {
		if ui.CommitField(f.Window()); option == unset {
			set(nil)
		} else {
			set(notation.Quote(option))
		}
	})
	f.OnUpdate(func(entry *model.Entry) {
		selected := unset
		if dtype, ok := current(entry).(ops.DType); ok {
			selected = tensor.DType(dtype).String()
		}
		chooser.SetOptions(options, selected)
	})
	return chooser
}

// strayField edits an attribute that no op declares. Emptying it removes the attribute.
func (f *Page) strayField(name string) fyne.CanvasObject {
	return f.Field(func(e *model.Entry) string { return string(notation.OneLine(f.attr(e, name))) }, func(text string) (err error) {
		var value json.RawMessage
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		} else if strings.TrimSpace(text) != "" {
			if value, err = notation.FromTyped(text); err != nil {
				return err
			}
		}
		f.setAttr(name, value)
		return nil
	})
}
