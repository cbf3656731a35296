package nodepage

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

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

func (f *Page) dtypeField(def ops.AttrDef, current func(*model.Entry) ops.Attr, set func(json.RawMessage)) fyne.CanvasObject {
	const unset = "as the operands"
	var options []string
	if def.Default == nil {
		options = []string{unset}
	}
	for _, dtype := range tensor.DTypes() {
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
