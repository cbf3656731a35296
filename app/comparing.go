package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/compare"
)

const (
	previousRunText = "the run before the last edit"
	keptRunText     = "the kept run"
	savedValuesText = "values in a file…"
)

// reference is something to compare a run with. With no measure, the user has yet to choose a file.
type reference struct {
	name, about string
	measure     func(compare.Subject, context.Context) (*compare.Report, error)
}

func (e *editor) references() []reference {
	all := []reference{{"float64", "The same graph and numbers in double precision, which shows where rounding matters.", compare.Subject.Float64}}
	for _, name := range []string{"float16", "bfloat16"} {
		all = append(all, reference{name, "Rounds each node's result to " + name + ", and names the first overflow.",
			func(s compare.Subject, ctx context.Context) (*compare.Report, error) {
				return s.Rounded(ctx, compare.Narrows[name])
			}})
	}
	all = append(all, reference{"the optimised plan", "What an ordinary run computes, at the results and the watched nodes.", compare.Subject.Optimized})
	for _, device := range e.otherDevices() {
		all = append(all, reference{device.name, "The same run on that device.", func(s compare.Subject, ctx context.Context) (*compare.Report, error) {
			other, err := device.open()
			if err != nil {
				return nil, err
			}
			return s.OnDevice(ctx, other)
		}})
	}
	addRun := func(name string, earlier compare.Subject) {
		if earlier.Checked == nil {
			return
		}
		all = append(all, reference{name, "Shows what has changed since. Nodes are matched by name.", func(s compare.Subject, ctx context.Context) (*compare.Report, error) {
			values, err := earlier.Record(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			s.Run.Seed, s.Run.Number = earlier.Run.Seed, earlier.Run.Number
			return s.Earlier(ctx, values)
		}})
	}
	addRun(previousRunText, e.debug.previous)
	addRun(keptRunText, e.debug.kept)
	return append(all, reference{name: savedValuesText, about: "A .npz or .safetensors file whose arrays are named after nodes, such as activations from PyTorch."})
}

func (e *editor) otherDevices() []deviceEntry {
	entries := newDevices(e).entries
	for _, framework := range engine.Frameworks()[1:] {
		if _, err := framework.Hardware(); err == nil {
			entries = append(entries, entriesOf(framework)...)
		}
	}
	return slices.DeleteFunc(entries, func(entry deviceEntry) bool { return entry.name == e.device.Name() })
}

func savedValues(path string) reference {
	return reference{name: filepath.Base(path), measure: func(s compare.Subject, ctx context.Context) (*compare.Report, error) { return s.File(ctx, path) }}
}

// subject is the run that is on screen, or else the next.
func (e *editor) subject() compare.Subject {
	if session := e.run.session; session != nil {
		return compare.Subject{Checked: e.run.checked, Device: session.Options().Device, Run: session.Options().Run}
	}
	return compare.Subject{Checked: e.doc.Checked(), Device: e.device, Run: exec.Run{Feeds: e.doc.Checked().Feeds, Number: e.run.number}}
}

func (e *editor) keepRun() {
	e.whenFed(func() {
		e.debug.kept = e.subject()
		e.Tell("Kept. After your edits, compare with %s", keptRunText)
	})
}

func (e *editor) askCompare() {
	references := e.references()
	var names []string
	for _, r := range references {
		names = append(names, r.name)
	}
	chosen := references[0]
	relative, absolute, about := ui.NewEntry("", nil), ui.NewEntry("", nil), ui.NewMuted("").Wrapped()
	choose := func(name string) {
		chosen = references[slices.Index(names, name)]
		usual := compare.UsualTolerance(name)
		relative.SetText(fmt.Sprint(usual.Relative))
		absolute.SetText(fmt.Sprint(usual.Absolute))
		about.SetText(chosen.about)
	}
	choose(chosen.name)
	ui.Dialog{
		Title: "Compare each node", OK: "Compare",
		Content: container.NewVBox(ui.NewForm(
			ui.NewMuted("against"), ui.NewSelect(names, chosen.name, choose), ui.NewMuted(""), about,
			ui.NewMuted("relative tolerance"), relative, ui.NewMuted("absolute tolerance"), absolute)),
		OnOK: func() error {
			tolerance := compare.Tolerance{Relative: readTolerance(relative.Text()), Absolute: readTolerance(absolute.Text())}
			switch {
			case !tolerance.Valid():
				return errors.New("a tolerance is a number of 0 or more")
			case e.run.busy():
				return errors.New("wait for the run to end, or pause it")
			case chosen.measure != nil:
				e.compareWith(chosen, tolerance)
			default:
				dialogs.Chooser(e, "Compare with saved values", "", []string{".npz", ".safetensors"}, func(path string) {
					e.compareWith(savedValues(path), tolerance)
				}).ShowOpen(e.Window())
			}
			return nil
		},
	}.Show(e.Window())
}

func readTolerance(text string) float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// compareWith leaves the run where it is. With none, it makes one, so that there are values to look at.
func (e *editor) compareWith(against reference, tolerance compare.Tolerance) {
	if e.run.session == nil {
		e.runThen(func() { e.compareWith(against, tolerance) })
		return
	}
	subject := e.subject()
	subject.Tolerance = tolerance
	e.occupy("Comparing with "+against.name+"…", func(ctx context.Context) func() {
		report, err := against.measure(subject, ctx)
		if err != nil && (report == nil || report.Culprit() == nil) {
			return func() { e.Alert("The comparison failed", err.Error()) }
		}
		if err != nil {
			report.Notes = append(report.Notes, "the comparison ended early: "+err.Error())
		}
		found := newComparison(report, against.name)
		return func() { e.showComparison(found) }
	})
}
