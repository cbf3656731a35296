package app

import (
	"encoding/json"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/ops"
)

// settingField edits one setting of a layer or of training.
type settingField struct {
	fyne.CanvasObject
	// show puts in the setting as it is written, or nil for its default. It does not count as an edit.
	show func(written json.RawMessage)
}

// textFields makes a field that shows get and passes what is typed to set, whose error it reports.
type textFields func(get func() string, set func(text string) error) *ui.Entry

// newSettingField calls set with nil for the default.
func (e *editor) newSettingField(def setting.Def, newText textFields, set func(ops.Attr) error) settingField {
	value := func(written json.RawMessage) ops.Attr {
		if parsed, err := def.Parse(written); err == nil && parsed != nil {
			return parsed
		}
		return def.Default
	}
	choose := func(value ops.Attr) {
		e.commitField()
		if err := set(value); err != nil {
			e.refresh()
			e.complain(err)
		}
	}
	switch {
	case def.Kind == ops.BoolKind:
		showing := false
		check := ui.NewCheck("", false, func(on bool) {
			if !showing {
				choose(ops.Bool(on))
			}
		})
		return settingField{check, func(written json.RawMessage) {
			showing = true
			check.SetChecked(value(written) == ops.Bool(true))
			showing = false
		}}
	case def.Choices != nil:
		list := ui.NewSelect(def.Choices, def.Choices[0], func(option string) { choose(ops.Text(option)) })
		return settingField{list, func(written json.RawMessage) {
			chosen, _ := value(written).(ops.Text)
			list.SetOptions(def.Choices, string(chosen))
		}}
	}
	var shown string
	field := newText(func() string { return shown }, func(text string) error {
		if strings.TrimSpace(text) == "" {
			return set(nil)
		}
		written, err := notation.AttrFromTyped(def.AttrDef, text)
		if err != nil {
			return err
		}
		parsed, err := def.Parse(written)
		if err != nil {
			return err
		}
		return set(parsed)
	})
	if field.PlaceHolder = "auto"; def.Default != nil {
		field.PlaceHolder = notation.AttrForTyping(notation.FormatAttr(def.Default))
	}
	return settingField{field, func(written json.RawMessage) {
		if shown = notation.AttrForTyping(written); !field.Editing() {
			field.SetText(shown)
		}
	}}
}

// settingCaption is the setting's name, with its help as a tooltip.
func settingCaption(def setting.Def) fyne.CanvasObject { return ui.NewCaption(def.Name, def.Help) }
