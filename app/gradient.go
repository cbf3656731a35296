package app

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/gradcheck"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func (e *editor) askGradient() { e.askObjective("Gradient", "Derive", e.derive) }

func (e *editor) askGradcheck() {
	e.askObjective("Check a gradient against finite differences", "Check", e.gradcheck)
}

// objectives lists the nodes that could be one, the likeliest first: what is selected, the user's own from the last, then gradients.
func (e *editor) objectives() (ids []string) {
	var derived []string
	for _, entry := range slices.Backward(e.checked.Top.Entries) {
		if entry.Op == nil || len(entry.Op.Operands()) == 0 {
			continue
		}
		switch t, origin := entry.Op.Output(0).Type(), entry.Node.Origin; {
		case !ops.Floats.Has(t) || t.Shape.Size() != 1:
		case origin != nil && len(origin.GradientOf) > 0:
			derived = append(derived, entry.Node.ID)
		case origin != nil && origin.Gradient != "":
		case entry == e.selected():
			ids = slices.Insert(ids, 0, entry.Node.ID)
		default:
			ids = append(ids, entry.Node.ID)
		}
	}
	return append(ids, derived...)
}

// candidate is a node that a gradient could be taken for.
type candidate struct {
	id    string
	check *ui.Check
}

// candidates offers the float variables that the objective reaches, and any other float nodes there that are selected.
func (e *editor) candidates(objective string) (list []candidate) {
	root := e.checked.Top.Resolve(objective).Op
	reached := map[*ops.Node]bool{}
	for _, n := range ops.Sort(root.Output(0)) {
		reached[n] = n != root && ops.Floats.Has(n.Output(0).Type())
	}
	var selected []string
	if len(e.place) == 0 {
		selected = e.inFocus()
	}
	anyTrainable := slices.ContainsFunc(e.checked.Top.Entries, func(entry *model.Entry) bool {
		return reached[entry.Op] && entry.Op.Call().Bool("trainable")
	})
	for _, entry := range e.checked.Top.Entries {
		n := entry.Node
		if !reached[entry.Op] || n.Op != "variable" && !slices.Contains(selected, n.ID) {
			continue
		}
		likely := entry.Op.Call().Bool("trainable") || !anyTrainable && n.Op == "variable" && n.Feed == nil
		list = append(list, candidate{n.ID, ui.NewCheck(n.ID+"   "+entry.Op.Output(0).Type().String(), likely, nil)})
	}
	return list
}

// askObjective asks for an objective and variables, and passes them to do.
func (e *editor) askObjective(title, verb string, do func(of string, wrt []string) error) {
	const mostRowsInView, rowHeight = 7, 32
	objectives := e.objectives()
	if len(objectives) == 0 {
		e.alert("There is no objective yet", "A gradient is taken of one float, such as a loss. Add a sum, a mean or a crossEntropy, and mend any problem above it.")
		return
	}
	var candidates []candidate
	list := container.NewVBox()
	offer := func(objective string) {
		candidates, list.Objects = e.candidates(objective), nil
		for _, c := range candidates {
			list.Add(c.check)
		}
		list.Refresh()
	}
	offer(objectives[0])
	objective, scroll := ui.NewSelect(objectives, objectives[0], offer), container.NewVScroll(list)
	scroll.SetMinSize(fyne.NewSize(0, float32(rowHeight*min(max(len(candidates), 2), mostRowsInView))))
	tick := func(text string, on bool) fyne.CanvasObject {
		return ui.NewLink(text, func() {
			for _, c := range candidates {
				c.check.SetChecked(on)
			}
		})
	}
	heading := container.NewBorder(nil, nil, ui.NewMuted("with respect to"), container.NewHBox(tick("All", true), tick("None", false)))
	ui.Dialog{
		Title: title, OK: verb,
		Content: container.NewVBox(
			ui.NewForm(ui.NewMuted("objective"), objective), heading, scroll,
			ui.NewMuted("To differentiate by another node, select it first.").Wrapped(),
		),
		OnOK: func() error {
			var wrt []string
			for _, c := range candidates {
				if c.check.Checked {
					wrt = append(wrt, c.id)
				}
			}
			if len(wrt) == 0 {
				return errors.New("tick at least one")
			}
			return do(objective.Selected(), wrt)
		},
	}.Show(e.window.Canvas())
}

// isSmall reports whether the document is small enough to differentiate between two frames.
func (e *editor) isSmall() bool { return len(e.checked.Entries) <= 200 }

func (e *editor) derive(of string, wrt []string) error {
	before, options := e.doc, e.options()
	return e.perform("Deriving the gradient", e.isSmall(), func(context.Context) (func(), error) {
		doc, warnings, err := before.Derive(options, of, wrt...)
		return func() { e.addGradient(of, doc, warnings) }, err
	})
}

func (e *editor) addGradient(of string, doc *model.Document, warnings []string) {
	e.enter(nil)
	// More nodes than this would bury the graph that they are the gradient of.
	const mostUnfolded = 60
	if len(doc.Nodes)-len(e.doc.Nodes) > mostUnfolded {
		doc = e.foldedBeside(doc, "gradient/"+of, of)
	}
	e.derived("derive the gradient of "+of, doc, warnings)
	if folded := diagram.GroupID("gradient/" + of); e.diagram.Box(folded) != nil {
		e.canvas.Reveal(folded)
	} else {
		e.canvas.FrameAll()
	}
}

func (e *editor) deriveAgain() {
	if len(e.doc.Gradients) == 0 {
		e.complain(errors.New("no gradient has been derived yet"))
		return
	}
	before, options := e.doc, e.options()
	e.report(e.perform("Deriving the gradients", e.isSmall(), func(context.Context) (func(), error) {
		doc, warnings, err := before.DeriveAgain(options)
		if err != nil {
			return func() { e.alert("The gradient cannot be derived", err.Error()) }, nil
		}
		doc = diagram.Placed(doc)
		return func() { e.derived("derive again", doc, warnings) }, nil
	}))
}

func (e *editor) derived(label string, doc *model.Document, warnings []string) {
	e.apply(label, doc)
	count := 0
	doc.Walk(func(n *model.Node) {
		if n.Origin != nil && n.Origin.Gradient != "" {
			count++
		}
	})
	if e.tell("The gradient is %s", humanize.Count(count, "node")); len(warnings) > 0 {
		e.complain(errors.New(strings.Join(warnings, "; ")))
	}
}

func (e *editor) gradcheck(of string, wrt []string) error {
	if e.run.busy() {
		return errors.New("stop the run first")
	}
	e.whenFed(func() {
		doc, options, device := e.doc, e.feeds.randomOptions, e.device
		e.occupy("Checking the gradient…", func(ctx context.Context) func() {
			// A gradient cannot be built on a graph that was rechecked.
			report, err := gradcheck.Check(ctx, device, 0, doc.Check(options), of, wrt...)
			return func() {
				if err != nil {
					e.alert("The gradient cannot be checked", err.Error())
				} else {
					e.showGradcheck(report)
				}
			}
		})
	})
	return nil
}

func (e *editor) showGradcheck(report *gradcheck.Report) {
	const mostListed = 10
	title := "The gradient agrees"
	lines := []string{strings.ToUpper(report.Verdict()[:1]) + report.Verdict()[1:] + ".", ""}
	if !report.Agrees() {
		title = "The gradient disagrees"
	}
	for _, result := range report.Results {
		if (report.Agrees() || !result.Agrees) && len(lines) < mostListed {
			lines = append(lines, result.Wrt+" "+result.Summary())
		}
	}
	lines = append(lines, report.Notes...)
	if report.Culprit != nil {
		e.goTo(report.Culprit)
	}
	e.alert(title, strings.Join(lines, "\n"))
}
