package dialogs

import (
	"encoding/json"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/ops"
)

// SettingField edits one setting of a layer or of training.
type SettingField struct {
	fyne.CanvasObject
	// Show puts in the setting as it is written, or nil for its default. It does not count as an edit.
	Show func(written json.RawMessage)
}

// textFields makes a field that shows get and passes what is typed to set, whose error it reports.
type textFields func(get func() string, set func(text string) error) *ui.Entry

// NewSettingField calls set with nil for the default.
func NewSettingField(h host.Host, def setting.Def, newText textFields, set func(ops.Attr) error) SettingField {
	value := func(written json.RawMessage) ops.Attr {
		if parsed, err := def.Parse(written); err == nil && parsed != nil {
			return parsed
		}
		return def.Default
	}
	choose := func(value ops.Attr) {
		ui.CommitField(h.Window())
		if err := set(value); err != nil {
			h.Refresh()
			h.Complain(err)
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
		return SettingField{check, func(written json.RawMessage) {
			showing = true
			check.SetChecked(value(written) == ops.Bool(true))
			showing = false
		}}
	case def.Choices != nil:
		list := ui.NewSelect(def.Choices, def.Choices[0], func(option string) { choose(ops.Text(option)) })
		return SettingField{list, func(written json.RawMessage) {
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
	return SettingField{field, func(written json.RawMessage) {
		if shown = notation.AttrForTyping(written); !field.Editing() {
			field.SetText(shown)
		}
	}}
}

// SettingCaption is the setting's name, with its help as a tooltip.
func SettingCaption(def setting.Def) fyne.CanvasObject { return ui.NewCaption(def.Name, def.Help) }
