// Package dialogs has the dialogs and fields that several features show: those for files, for tables and for settings.
package dialogs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

// Chooser returns a file chooser that starts in the document's folder.
func Chooser(h host.Host, title, name string, extensions []string, chosen func(path string)) ui.FileChooser {
	chooser := ui.FileChooser{Title: title, Name: name, Extensions: extensions, OnChosen: chosen}
	if h.Document().Path() != "" {
		chooser.Folder = filepath.Dir(h.Document().Path())
	}
	return chooser
}

// AskExport asks for a path, and calls write in the background. failure is the title for its error.
func AskExport(h host.Host, title, name string, extensions []string, failure string, write func(path string) (notes []string, err error)) {
	Chooser(h, title, name, extensions, func(path string) {
		h.Tell("Saving…")
		h.Background(func() func() {
			notes, err := write(path)
			return func() {
				if h.Tell(""); err != nil {
					h.Alert(failure, err.Error())
					return
				}
				h.Tell("Saved %s", filepath.Base(path))
				ui.ShowNotes(h.Window(), "Notes on "+filepath.Base(path), notes)
			}
		})
	}).ShowSave(h.Window())
}

// ParseScale reads a number or a fraction, and gives 0 for an empty text.
func ParseScale(text string) (float64, error) {
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	above, below, _ := strings.Cut(text, "/")
	numerator, err := strconv.ParseFloat(strings.TrimSpace(above), 64)
	denominator, failed := strconv.ParseFloat(cmp.Or(strings.TrimSpace(below), "1"), 64)
	if scale := numerator / denominator; err == nil && failed == nil && scale != 0 && !math.IsInf(scale, 0) && !math.IsNaN(scale) {
		return scale, nil
	}
	return 0, errors.New("scale must be a number other than 0, or a fraction such as 1/255")
}

// DescribeFeed words a feed in one line.
func DescribeFeed(f *model.Feed) string {
	parts := []string{filepath.Base(f.Path)}
	if f.Key != "" {
		parts = append(parts, "array "+f.Key)
	}
	if f.Rows != "" {
		parts = append(parts, "rows "+f.Rows)
	}
	if len(f.Reshape) > 0 {
		parts = append(parts, "as "+strings.ReplaceAll(fmt.Sprint(f.Reshape), " ", ","))
	}
	if f.Image.Layout != "" {
		parts = append(parts, f.Image.Layout, f.Image.Scaling)
	}
	if f.Scale != 0 {
		parts = append(parts, fmt.Sprintf("× %.4g", f.Scale))
	}
	return strings.Join(parts, ", ")
}

// AskAboutTable has no answer on the Enter key, since either may be wrong.
func AskAboutTable(h host.Host, q *tensorfile.Question, answered func(tensorfile.Answer)) {
	var dismiss func()
	buttons := container.NewHBox()
	for _, answer := range q.Answers {
		buttons.Add(ui.NewOutlinedButton("Read it as "+answer.Meaning, func() {
			dismiss()
			answered(answer)
		}))
	}
	dismiss = ui.Dialog{
		Title: "How is this table to be read?", OK: "Cancel",
		Content: container.NewVBox(ui.NewLabel(document.ShortenPath(q.Error(), q.Path)+".").Wrapped(), ui.Inset(0, 6, buttons)),
	}.Show(h.Window())
}

// AskAboutSaved puts the answer into each of the variable's feeds that reads that file, and calls then, which may be nil.
func AskAboutSaved(h host.Host, place model.Place, a *feed.Ambiguity, then func()) {
	AskAboutTable(h, a.Question, func(answer tensorfile.Answer) {
		h.Document().Apply("say how to read "+filepath.Base(a.Path), edit.Change(h.Document().Current(), place, func(n *model.Node) {
			for _, f := range []**model.Feed{&n.Feed, &n.TrainingData, &n.ValidationData} {
				if *f != nil && (*f).Path == a.Path {
					answered := a.Answered(**f, answer)
					*f = &answered
				}
			}
		}, a.Variable.ID))
		if then != nil {
			then()
		}
	})
}

// TableFields returns a form's rows for how f is read, or none if it is no table. changed may be nil.
func TableFields(f *model.Feed, changed func()) (rows []fyne.CanvasObject) {
	const automatic = "automatic"
	if !feed.IsTable(f.Path) {
		return nil
	}
	for _, option := range tensorfile.TableOptions {
		value := option.In((*tensorfile.Table)(&f.Table))
		choices := slices.Concat([]string{automatic}, option.Values)
		rows = append(rows, ui.NewMuted(option.Name), ui.NewSelect(choices, cmp.Or(*value, automatic), func(chosen string) {
			if *value = strings.TrimPrefix(chosen, automatic); changed != nil {
				changed()
			}
		}))
	}
	return rows
}
