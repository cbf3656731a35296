package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

const settleText = "Say how to read a table…"

// tablesFeature asks about the saved feeds that are ambiguous tables, and shows the notes on each feed.
func tablesFeature(e *editor) feature {
	return feature{
		offers: []offer{{settleText, func() bool { return e.firstAmbiguous() != nil }, func() {
			if entry := e.firstAmbiguous(); entry != nil {
				e.askAboutSaved(entry.Scope.Place, e.ambiguityOf(entry), nil)
			}
		}}},
		formSection: e.feedNotesSection,
	}
}

func (e *editor) ambiguityOf(entry *model.Entry) *feed.Ambiguity {
	a, _ := errors.AsType[*feed.Ambiguity](e.feeds.readingOf(entry.Node).Err)
	return a
}

func (e *editor) firstAmbiguous() *model.Entry {
	for _, problem := range e.checked.Problems {
		if problem.Entry != nil && e.ambiguityOf(problem.Entry) != nil {
			return problem.Entry
		}
	}
	return nil
}

func (e *editor) feedNotesSection(entry *model.Entry, _ string) formSection {
	if entry == nil || entry.Node.Feed == nil {
		return formSection{}
	}
	notes, ambiguity := e.feeds.readingOf(entry.Node).Notes, e.ambiguityOf(entry)
	if len(notes) == 0 && ambiguity == nil {
		return formSection{}
	}
	return formSection{key: fmt.Sprint(notes, ambiguity), build: func(f *nodeForm) []fyne.CanvasObject {
		if ambiguity == nil {
			return noteLabels(notes, entry.Node.Feed.Path)
		}
		return []fyne.CanvasObject{container.NewHBox(f.button(settleText, func() { f.askAboutSaved(f.entry.Scope.Place, ambiguity, nil) }))}
	}}
}

// noteLabels shows the notes on the file at path, where that has been named already.
func noteLabels(notes []string, path string) (labels []fyne.CanvasObject) {
	for _, note := range notes {
		labels = append(labels, ui.NewMuted(strings.TrimPrefix(note, path+": ")).Wrapped())
	}
	return labels
}

// shortened returns a message about the file at path, with only the file's name in it.
func shortened(message, path string) string {
	return strings.Replace(message, path, filepath.Base(path), 1)
}

// askAboutTable has no answer on the Enter key, since either may be wrong.
func (e *editor) askAboutTable(q *tensorfile.Question, answered func(tensorfile.Answer)) {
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
		Content: container.NewVBox(ui.NewLabel(shortened(q.Error(), q.Path)+".").Wrapped(), ui.Inset(0, 6, buttons)),
	}.Show(e.window.Canvas())
}

// askAboutSaved puts the answer into each of the variable's feeds that reads that file, and calls then, which may be nil.
func (e *editor) askAboutSaved(place model.Place, a *feed.Ambiguity, then func()) {
	e.askAboutTable(a.Question, func(answer tensorfile.Answer) {
		e.apply("say how to read "+filepath.Base(a.Path), edit.Change(e.doc, place, func(n *model.Node) {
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

// tableFields returns a form's rows for how f is read, or none if it is no table. changed may be nil.
func tableFields(f *model.Feed, changed func()) (rows []fyne.CanvasObject) {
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
