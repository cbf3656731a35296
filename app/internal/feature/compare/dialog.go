package compare

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
)

const savedValuesText = "values in a file…"

// reference is something to compare a run with, as the user knows it.
type reference struct {
	api.Reference
	name, about string
}

func (e *tab) references() (all []reference) {
	add := func(kind api.ReferenceKind, name, about string) {
		all = append(all, reference{api.Reference{Kind: kind, Name: name}, name, about})
	}
	add(api.Precision, api.Precisions[0], "The same graph and numbers in double precision, which shows where rounding matters.")
	for _, name := range api.Precisions[1:] {
		add(api.Precision, name, "Runs the graph's floats in "+name+", and names the first overflow.")
	}
	add(api.OptimizedPlan, "the optimised plan", "What an ordinary run computes, at the results and the watched nodes.")
	for _, device := range run.UsableDevices() {
		if device.Name != e.run.Device().Name() {
			add(api.Device, device.Name, "The same run on that device.")
		}
	}
	for _, name := range []string{run.PreviousRun, run.KeptRun} {
		if e.run.HasEarlier(name) {
			add(api.EarlierRun, name, "Shows what has changed since. Nodes are matched by name.")
		}
	}
	add(api.File, savedValuesText, "A .npz or .safetensors file whose arrays are named after nodes, such as activations from PyTorch.")
	return all
}

func savedValues(path string) reference {
	return reference{Reference: api.Reference{Kind: api.File, Name: path}, name: filepath.Base(path)}
}

func (e *tab) askCompare() {
	references := e.references()
	var names []string
	for _, r := range references {
		names = append(names, r.name)
	}
	chosen := references[0]
	relative, absolute, about := ui.NewEntry("", nil), ui.NewEntry("", nil), ui.NewMuted("").Wrapped()
	choose := func(name string) {
		chosen = references[slices.Index(names, name)]
		usual := api.UsualTolerance(e.doc.Checked(), name)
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
			tolerance := api.Tolerance{Relative: readTolerance(relative.Text()), Absolute: readTolerance(absolute.Text())}
			usual := api.UsualTolerance(e.doc.Checked(), chosen.name)
			tolerance.Scaled = usual.Scaled && tolerance.Absolute == usual.Absolute
			switch {
			case !tolerance.Valid():
				return errors.New("a tolerance is a number of 0 or more")
			case e.run.Busy():
				return errors.New("wait for the run to end, or pause it")
			case chosen.Kind != api.File:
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
