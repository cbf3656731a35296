// Package help has the dialogs that explain the ops, the mouse and the keys.
package help

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// AskOp searches for an op to show.
func AskOp(c fyne.Canvas) {
	ui.ShowSearch(c, fyne.NewPos(c.Size().Width/2-160, 64), "Look up an op", OpItems(), func(item ui.Item) { ShowOp(c, item.Name) })
}

// ShowOp lists an op's inputs, attributes and outputs.
func ShowOp(c fyne.Canvas, name string) {
	const width, tallest = 600, 440
	def, err := ops.Lookup(name)
	if err != nil {
		ui.Alert(c, name, err.Error())
		return
	}
	column := container.NewVBox(ui.NewLabel(def.Help).Wrapped())
	section := func(title string, rows []fyne.CanvasObject) {
		if len(rows) > 0 {
			column.Add(ui.Inset(0, 4, container.NewVBox(ui.NewMuted(title), ui.NewTable(130, rows...))))
		}
	}
	row := func(name, text string) []fyne.CanvasObject {
		return []fyne.CanvasObject{ui.NewMono(name), ui.NewLabel(text).Wrapped()}
	}
	var inputs, attrs []fyne.CanvasObject
	for i, port := range def.Inputs {
		inputs = append(inputs, row(port.Name, describePort(port, def.SetsAttr(i)))...)
	}
	for _, attr := range def.Attrs {
		attrs = append(attrs, row(attr.Name, describeAttr(attr))...)
	}
	section("Inputs", inputs)
	section("Attributes", attrs)
	for _, list := range []struct {
		title string
		names []string
	}{{"Outputs", def.Outputs}, {"Other libraries call it", def.Aliases}} {
		if len(list.names) > 0 {
			column.Add(ui.Inset(0, 4, container.NewVBox(ui.NewMuted(list.title), ui.NewMono(strings.Join(list.names, ", ")).Wrapped())))
		}
	}
	ui.Dialog{
		Title: def.Name + "  ·  " + cmp.Or(def.Family, "Other"), Width: width + 40, Content: ui.Scrolled(column, width, tallest),
	}.Show(c)
}

func describePort(port ops.Port, setsAttr bool) string {
	facts := []string{port.Accepts.String()}
	for fact, holds := range map[string]bool{
		"optional": port.Optional, "may repeat": port.Variadic, "only its type is read": port.TypeOnly,
		"element types must match": port.Matched, "when wired, it gives the attribute of this name": setsAttr,
	} {
		if holds {
			facts = append(facts, fact)
		}
	}
	slices.Sort(facts[1:])
	return strings.Join(facts, "; ")
}

func describeAttr(attr ops.AttrDef) string {
	text := attr.Kind.String()
	if attr.Required {
		text += "; required"
	} else if attr.Default != nil {
		text += fmt.Sprintf("; %s by default", notation.FormatAttr(attr.Default))
	}
	return strings.TrimSpace(text + "\n" + attr.Help)
}

// ShowGestures lists what the mouse and the keys do on the canvas.
func ShowGestures(c fyne.Canvas) {
	var rows []fyne.CanvasObject
	for _, row := range [][2]string{
		{"Add a node", "Drag it from the palette, double-click the canvas, or Shift+A"},
		{"Wire", "Drag from a port. Drop on empty space to add a node there"},
		{"Wire by keyboard", "Arrows select. W starts a wire, arrows lead it, and Enter connects"},
		{"Insert", "Drop a node on a wire. Ctrl+Delete takes it out again"},
		{"Change a number", "Drag it sideways"},
		{"Unwire", "Drag the wire off its input, or Alt+click it"},
		{"Select", "Click, Shift+click, drag a box, or Ctrl+A"},
		{"Pan", "Drag with the middle or right button, or with Space held"},
		{"Zoom", "The wheel. Home frames all, and . the selection"},
		{"Breakpoint", "Click a node's top left corner, or F9"},
		{"See a value", "Double-click a node after a run"},
		{"Unfold a group", "Double-click it. F4 folds it again"},
		{"Enter a loop", "Double-click it. The path above the canvas leads back"},
	} {
		rows = append(rows, ui.NewMuted(row[0]), ui.NewLabel(row[1]))
	}
	ui.Dialog{Title: "Mouse and keys", Width: 600, Content: container.NewVBox(
		ui.NewForm(rows...), ui.NewMuted("Ctrl+Shift+P lists every action with its key."),
	)}.Show(c)
}

// OpItems returns every op, for a search or the palette.
func OpItems() (items []ui.Item) {
	for _, def := range ops.Defs() {
		items = append(items, ui.Item{Name: def.Name, Family: def.Family, Help: def.Help, Aliases: def.Aliases})
	}
	return items
}
