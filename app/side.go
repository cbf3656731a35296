package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	nodeTab = iota
	valueTab
	gradientTab
)

// sidePanel shows the selected node: its form, its value or its gradient.
type sidePanel struct {
	*editor
	content fyne.CanvasObject
	tabs    *ui.Tabs
	form    *nodeForm
	value   *inspect.Panel
	// output chooses among the results of a node that has several.
	output    *ui.Select
	outputRow fyne.CanvasObject
	shown     valueRequest
}

// valueRequest identifies a value at one moment of one run.
type valueRequest struct {
	session  *debugger.Session
	revision int
	value    ops.Value
}

func newSidePanel(e *editor) *sidePanel {
	p := &sidePanel{editor: e, tabs: ui.NewTabs("Node", "Value", "Gradient"), form: newNodeForm(e), value: inspect.NewPanel("", e.askSaveValue)}
	p.output = ui.NewSelect(nil, "", func(string) { p.refresh() })
	p.outputRow = ui.Inset(ui.Margin, 4, p.output)
	values := container.NewBorder(p.outputRow, nil, nil, nil, p.value)
	p.content = paged(p.tabs, []fyne.CanvasObject{p.form.content, values, values}, func() {
		if e.commitField(); ui.FocusedEntry(e.window.Canvas()) != nil {
			e.window.Canvas().Focus(e.canvas)
		}
		p.refresh()
	})
	return p
}

func (p *sidePanel) refresh() {
	entry := p.selected()
	switch {
	case p.tabs.Selected() == nodeTab:
		p.form.show(entry)
	case entry == nil:
		p.clear("Select a node to see its " + map[int]string{valueTab: "value.", gradientTab: "gradient."}[p.tabs.Selected()])
	case p.tabs.Selected() == valueTab:
		p.showValue(entry)
	default:
		p.showGradient(entry)
	}
}

func (p *sidePanel) clear(placeholder string) {
	p.shown = valueRequest{}
	p.outputRow.Hide()
	p.value.Clear(placeholder)
}

func (p *sidePanel) showGradient(of *model.Entry) {
	for _, entry := range of.Scope.Entries {
		if origin := entry.Node.Origin; origin != nil && (entry == of && len(origin.Forward) > 0 || slices.Contains(origin.GradientOf, of.Node.ID)) {
			p.showValue(entry)
			return
		}
	}
	p.clear(fmt.Sprintf("No gradient has been derived for %s. Press ∇ Gradient to add one.", of.Node.ID))
}

// chooseOutput returns which of the node's results to show, and its title.
func (p *sidePanel) chooseOutput(entry *model.Entry) (index int, title string) {
	outputs := diagram.Outputs(entry)
	if len(outputs) == 1 {
		p.outputRow.Hide()
		return 0, entry.Node.ID
	}
	var options []string
	for i, out := range outputs {
		options = append(options, strings.Join(strings.Fields(fmt.Sprintf("output %d %s %s", i, out.Name, out.Type)), "  "))
	}
	index = max(slices.Index(options, p.output.Selected()), 0)
	p.output.SetOptions(options, options[index])
	p.outputRow.Show()
	return index, fmt.Sprintf("%s:%d", entry.Node.ID, index)
}

func (p *sidePanel) showValue(entry *model.Entry) {
	if err := entry.Err(); err != nil {
		p.clear(fmt.Sprintf("%s has no value until this is mended:\n%v", entry.Node.ID, err))
		return
	}
	index, title := p.chooseOutput(entry)
	if data := givenData(p.checked, entry); data != nil {
		if p.shown = (valueRequest{}); p.value.Value() != data {
			p.value.SetValue(title, data, "stored")
		}
		return
	}
	run := &p.run
	if run.session == nil || run.nodeFor(entry) == nil {
		p.clear(fmt.Sprintf("Run the graph (F5) to see %s.", entry.Node.ID))
		return
	}
	if !run.session.Runs(debugger.Counterpart(entry, run.checked)) {
		p.clear(entry.Node.ID + " did not run: a variable that it needs has no data.")
		return
	}
	request := valueRequest{run.session, run.at.Revision, run.nodeFor(entry).Output(index)}
	if request == p.shown {
		return
	}
	if run.moving {
		p.clear("Running. Pause (F6) to look.")
		return
	}
	p.shown = request
	device, _, _ := strings.Cut(strings.ToLower(p.device.Name()), " ")
	p.background(func() func() {
		data, err := request.session.Value(context.Background(), request.value)
		return func() {
			switch {
			case request != p.shown:
			case errors.Is(err, exec.ErrNotComputed):
				p.value.Clear(entry.Node.ID + " has not run yet.")
			case err != nil:
				p.value.Clear(err.Error())
			default:
				p.value.SetValue(title, data, device)
			}
		}
	})
}

// givenData returns a variable's or constant's tensor, which needs no run to be seen, or nil.
func givenData(checked *model.Checked, entry *model.Entry) *tensor.Tensor {
	v := entry.Op.Output(0)
	if data := checked.Feeds[v]; data != nil {
		return data
	}
	if stored := entry.Op.Stored(); stored != nil && entry.Node.Feed == nil && stored.Shape().Equal(v.Type().Shape) {
		return stored
	}
	return nil
}

func (e *editor) askSaveValue(title string, value *tensor.Tensor) {
	name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(title) + ".npy"
	e.askExport("Save the value of "+title, name, []string{".npy", ".npz", ".safetensors", ".csv"}, "The value was not saved",
		func(path string) error { return tensorfile.Write(path, tensorfile.Named{Name: title, Tensor: value}) })
}

// askExport asks for a path, and calls write in the background. failure is the title for its error.
func (e *editor) askExport(title, name string, extensions []string, failure string, write func(path string) error) {
	e.chooser(title, name, extensions, func(path string) {
		e.tell("Saving…")
		e.background(func() func() {
			err := write(path)
			return func() {
				if e.tell(""); err != nil {
					e.alert(failure, err.Error())
					return
				}
				e.tell("Saved %s", filepath.Base(path))
			}
		})
	}).ShowSave(e.window.Canvas())
}
