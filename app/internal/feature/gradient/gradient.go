// Package gradient derives gradients, and checks them against finite differences.
package gradient

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/gradcheck"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

type gradients struct {
	host.Host
	doc  *document.Controller
	view *view.View
}

// New adds gradients to the Graph menu, the toolbar and the Node page.
func New(h host.Host) host.Feature {
	g := &gradients{Host: h, doc: h.Document(), view: h.View()}
	derive := host.Action{Label: "Gradient…", Key: host.CtrlShift(fyne.KeyG), Do: g.askGradient}
	return host.Feature{
		Menus: []host.Menu{{Title: "Graph", Actions: []host.Action{
			derive,
			{Label: "Derive gradients again", Key: host.Ctrl(fyne.KeyR), Do: g.deriveAgain},
			{Label: "Check gradient…", Key: host.CtrlShift(fyne.KeyK), Do: g.askGradcheck},
		}}},
		Buttons: []fyne.CanvasObject{host.Button(h, "∇ Gradient", derive)},
		Offers:  []host.Offer{{Text: "Stale gradient: derive again", Applies: g.doc.Stale, Do: g.deriveAgain}},
		FormSection: func(entry *model.Entry, _ string) host.FormSection {
			if entry == nil || entry.Node.Origin == nil || len(entry.Node.Origin.Forward) == 0 {
				return host.FormSection{}
			}
			return host.FormSection{Key: "gradient", Slot: host.End, Build: g.section}
		},
	}
}

func (g *gradients) askGradient() { g.askObjective("Gradient", "Derive", g.derive) }

func (g *gradients) askGradcheck() {
	g.askObjective("Check a gradient against finite differences", "Check", g.gradcheck)
}

// objectives lists the nodes that could be one, the likeliest first: what is selected, the user's own from the last, then gradients.
func (g *gradients) objectives() (ids []string) {
	var derived []string
	for _, entry := range slices.Backward(g.doc.Checked().Top.Entries) {
		if entry.Op == nil || len(entry.Op.Operands()) == 0 {
			continue
		}
		switch t, origin := entry.Op.Output(0).Type(), entry.Node.Origin; {
		case !ops.Floats.Has(t) || t.Shape.Size() != 1:
		case origin != nil && len(origin.GradientOf) > 0:
			derived = append(derived, entry.Node.ID)
		case origin != nil && origin.Gradient != "":
		case entry == g.view.Selected():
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
func (g *gradients) candidates(objective string) (list []candidate) {
	root := g.doc.Checked().Top.Resolve(objective).Op
	reached := map[*ops.Node]bool{}
	for _, n := range ops.Sort(root.Output(0)) {
		reached[n] = n != root && ops.Floats.Has(n.Output(0).Type())
	}
	var selected []string
	if len(g.doc.Place()) == 0 {
		selected = g.view.InFocus()
	}
	anyTrainable := slices.ContainsFunc(g.doc.Checked().Top.Entries, func(entry *model.Entry) bool {
		return reached[entry.Op] && entry.Op.Call().Bool("trainable")
	})
	for _, entry := range g.doc.Checked().Top.Entries {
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
func (g *gradients) askObjective(title, verb string, do func(of string, wrt []string) error) {
	const mostRowsInView, rowHeight = 7, 32
	objectives := g.objectives()
	if len(objectives) == 0 {
		g.Alert("There is no objective yet",
			"A gradient is taken of one float, such as a loss. Add a sum, a mean or a crossEntropy, and mend any problem above it.")
		return
	}
	var candidates []candidate
	list := container.NewVBox()
	offer := func(objective string) {
		candidates, list.Objects = g.candidates(objective), nil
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
	}.Show(g.Window())
}

func (g *gradients) derive(of string, wrt []string) error {
	before, options := g.doc.Current(), g.doc.Options()
	return g.doc.Perform("Deriving the gradient", g.doc.IsSmall(), func(context.Context) (func(), error) {
		doc, warnings, err := before.Derive(options, of, wrt...)
		return func() { g.addGradient(of, doc, warnings) }, err
	})
}

func (g *gradients) addGradient(of string, doc *model.Document, warnings []string) {
	g.view.Enter(nil)
	// More nodes than this would bury the graph that they are the gradient of.
	const mostUnfolded = 60
	if len(doc.Nodes)-len(g.doc.Current().Nodes) > mostUnfolded {
		doc = g.foldedBeside(doc, "gradient/"+of, of)
	}
	g.derived("derive the gradient of "+of, doc, warnings)
	if folded := diagram.GroupID("gradient/" + of); g.doc.Diagram().Box(folded) != nil {
		g.view.Canvas.Reveal(folded)
	} else {
		g.view.Canvas.FrameAll()
	}
}

func (g *gradients) deriveAgain() {
	if len(g.doc.Current().Gradients) == 0 {
		g.Complain(errors.New("no gradient has been derived yet"))
		return
	}
	before, options := g.doc.Current(), g.doc.Options()
	g.Report(g.doc.Perform("Deriving the gradients", g.doc.IsSmall(), func(context.Context) (func(), error) {
		doc, warnings, err := before.DeriveAgain(options)
		if err != nil {
			return func() { g.Alert("The gradient cannot be derived", err.Error()) }, nil
		}
		doc = diagram.Placed(doc)
		return func() { g.derived("derive again", doc, warnings) }, nil
	}))
}

func (g *gradients) derived(label string, doc *model.Document, warnings []string) {
	g.doc.Apply(label, doc)
	count := 0
	doc.Walk(func(n *model.Node) {
		if n.Origin != nil && n.Origin.Gradient != "" {
			count++
		}
	})
	if g.Tell("The gradient is %s", humanize.Count(count, "node")); len(warnings) > 0 {
		g.Complain(errors.New(strings.Join(warnings, "; ")))
	}
}

func (g *gradients) gradcheck(of string, wrt []string) error {
	if g.Run().Busy() {
		return errors.New("stop the run first")
	}
	g.Run().WhenFed(func() {
		doc, options, device := g.doc.Current(), g.doc.Feeds.RandomOptions, g.Run().Device()
		g.Run().Occupy("Checking the gradient…", func(ctx context.Context) func() {
			// A gradient cannot be built on a graph that was rechecked.
			report, err := gradcheck.Check(ctx, device, 0, doc.Check(options), of, wrt...)
			return func() {
				if err != nil {
					g.Alert("The gradient cannot be checked", err.Error())
				} else {
					g.showGradcheck(report)
				}
			}
		})
	})
	return nil
}

func (g *gradients) showGradcheck(report *gradcheck.Report) {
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
		g.view.GoTo(report.Culprit)
	}
	g.Alert(title, strings.Join(lines, "\n"))
}

func (g *gradients) section(f *host.Form) []fyne.CanvasObject {
	about := ui.NewLabel("").Wrapped()
	forward := f.Button("Go to that node", func() { g.view.GoTo(g.doc.Checked().Forward(f.Entry)) })
	again := f.Button("Derive again", g.deriveAgain)
	f.OnUpdate(func(entry *model.Entry) {
		text := "Part of the gradient of " + strings.Join(entry.Node.Origin.Forward, " › ") + "."
		if entry.Stale {
			text += " It is stale: the graph has changed since it was derived."
		}
		about.SetText(text)
		forward.SetEnabled(g.doc.Checked().Forward(entry) != nil)
		again.SetEnabled(entry.Stale)
	})
	return []fyne.CanvasObject{about, container.NewHBox(forward, again)}
}

// foldedBeside returns doc with a new group of the main graph folded, to the right of a node.
func (g *gradients) foldedBeside(doc *model.Document, group, id string) *model.Document {
	doc = diagram.Fold(doc, nil, group)
	box, neighbour := diagram.New(&doc.Body).Box(diagram.GroupID(group)), g.view.Scene().Node(g.doc.Diagram().Showing(id).ID)
	if box == nil {
		return doc
	}
	var members []string
	for _, n := range box.Members {
		members = append(members, n.ID)
	}
	at := model.Position(g.view.FreeSpot(neighbour.Pos.Add(render.Point{X: view.SizeOf(*neighbour).X + 2*layout.ColumnGap}), box.Size()))
	return edit.Change(doc, nil, func(n *model.Node) { n.Position = cmp.Or(n.Position, &at) }, members...)
}
