package training

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/model"
)

const (
	validationRole = "validation"
	folderText     = "Choose an MNIST folder…"
)

// DebianFolder is where the package dataset-fashion-mnist puts its files. Tests of random input give their own.
var DebianFolder = "/usr/share/datasets/fashion-mnist"

// dataRole is one of the two sets of rows that an input may be bound to.
type dataRole struct {
	name string
	in   func(*model.Node) **model.Feed
}

var dataRoles = []dataRole{
	{"training", func(n *model.Node) **model.Feed { return &n.TrainingData }},
	{validationRole, func(n *model.Node) **model.Feed { return &n.ValidationData }},
}

// dataForm lists the graph's inputs, and the files that their rows come from.
type dataForm struct {
	*training
	content fyne.CanvasObject
	column  *fyne.Container
	shown   *model.Checked
}

func newDataForm(t *training) *dataForm {
	f := &dataForm{training: t, column: container.NewVBox()}
	f.content = container.NewVScroll(f.column)
	return f
}

// inputs leaves out the variables that store something other than rows, such as a model's constants.
func (t *training) inputs() (nodes []*model.Node) {
	for _, n := range t.doc.Current().Nodes {
		_, dims := n.Declared()
		if dataset.IsInput(n) &&
			(n.Value == nil || n.TrainingData != nil || n.ValidationData != nil || len(dims) > 0 && dims[0].Name != "") {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (f *dataForm) refresh() {
	if f.shown == f.doc.Checked() {
		return
	}
	f.shown = f.doc.Checked()
	grid := container.NewGridWithColumns(3, ui.NewMuted("input"), ui.NewMuted("training rows"), ui.NewMuted("validation rows"))
	for _, n := range f.inputs() {
		grid.Add(ui.NewMono(n.ID))
		for _, role := range dataRoles {
			grid.Add(f.cell(n, role))
		}
	}
	links := container.NewHBox(ui.NewLink(folderText, f.Guarded(func() { f.askFolder(nil) })))
	if files := f.forbiddenFiles(); len(files) > 0 {
		links.Add(ui.NewLink("Allow these files to be read", f.Guarded(func() {
			f.allowFiles(files)
			f.doc.Recheck()
		})).WithTip(strings.Join(files, "\n")))
	}
	const about = "With no files, an input's own value or feed is its rows, if its first axis is named batch. The holdout then validates."
	f.column.Objects = []fyne.CanvasObject{grid, links, ui.NewMuted(about).Wrapped()}
	f.content.Refresh()
}

func (f *dataForm) cell(n *model.Node, role dataRole) fyne.CanvasObject {
	bound := *role.in(n)
	if bound == nil {
		return ui.NewLink("Choose a "+role.name+" file…", f.Guarded(func() { f.askRowsFile(n, role) }))
	}
	change := ui.NewLink("Change…", f.Guarded(func() { f.askRows(n, role, *bound) })).WithTip(bound.Path)
	return container.NewBorder(nil, nil, nil, ui.Inset(4, 0, change), ui.NewLabel(dialogs.DescribeFeed(bound)))
}

// forbiddenFiles lists the data that the user has yet to let this graph read.
func (t *training) forbiddenFiles() (paths []string) {
	for _, n := range t.doc.Current().Nodes {
		for _, role := range dataRoles {
			if f := *role.in(n); f != nil && t.doc.Feeds.Permit(t.doc.Current().Dir, f.Path) != nil {
				paths = append(paths, f.Path)
			}
		}
	}
	return paths
}

func (t *training) allowFiles(paths []string) {
	for _, path := range paths {
		t.doc.Feeds.Allow(path)
	}
	t.trouble = nil
}

func (t *training) askRowsFile(n *model.Node, role dataRole) {
	dialogs.Chooser(t, fmt.Sprintf("The %s rows of %s", role.name, n.ID), "", feed.Extensions(), func(path string) {
		f := model.Feed{Path: path}
		if n.TrainingData != nil {
			f.Scale = n.TrainingData.Scale
		}
		t.askRows(n, role, f)
	}).ShowOpen(t.Window())
}

// askRows asks which part of a file to bind, starting from f.
func (t *training) askRows(n *model.Node, role dataRole, f model.Feed) {
	field := func(text, hint string) *ui.Entry {
		entry := ui.NewEntry(text, nil)
		entry.PlaceHolder = hint
		return entry
	}
	array, rows := field(f.Key, n.ID+", if the file holds several"), field(f.Rows, "all, or as in 0:1000")
	scale := field("", "none, or as in 1/255")
	if f.Scale != 0 {
		scale.SetText(fmt.Sprint(f.Scale))
	}
	file := []fyne.CanvasObject{ui.NewMuted("file"), ui.NewLabel(filepath.Base(f.Path))}
	d := ui.Dialog{
		Title: fmt.Sprintf("The %s rows of %s", role.name, n.ID), Focus: rows, OK: "Bind",
		Content: ui.NewForm(slices.Concat(file, dialogs.TableFields(&f, nil),
			[]fyne.CanvasObject{ui.NewMuted("array"), array, ui.NewMuted("rows"), rows, ui.NewMuted("scale"), scale})...),
		OnOK: func() (err error) {
			f.Key, f.Rows = strings.TrimSpace(array.Text()), strings.TrimSpace(rows.Text())
			if f.Scale, err = dialogs.ParseScale(scale.Text()); err == nil {
				t.bindRows(n, role, f)
			}
			return err
		},
	}
	if *role.in(n) != nil {
		d.Other, d.OnOther = "Remove", ui.Always(func() {
			t.doc.Apply("unbind "+n.ID, edit.Change(t.doc.Current(), nil, func(n *model.Node) { *role.in(n) = nil }, n.ID))
		})
	}
	d.Show(t.Window())
}

// bindRows reads the file first, which finds its faults now and gives a new variable its type.
func (t *training) bindRows(n *model.Node, role dataRole, f model.Feed) {
	t.Tell("Reading %s…", filepath.Base(f.Path))
	others := slices.DeleteFunc(slices.Clone(t.doc.Current().Nodes), func(other *model.Node) bool {
		bound := *role.in(other)
		return other.ID == n.ID || bound == nil || t.doc.Feeds.Permit(t.doc.Current().Dir, bound.Path) != nil
	})
	t.Background(func() func() {
		var read tensorfile.Reading
		err := panics.Attempt(func() error {
			read = readRows(n, &f, role, others)
			return read.Err
		})
		return func() {
			t.Tell("")
			if a, ambiguous := errors.AsType[*feed.Ambiguity](err); ambiguous {
				dialogs.AskAboutTable(t, a.Question, func(answer tensorfile.Answer) { t.bindRows(n, role, a.Answered(f, answer)) })
				return
			}
			doc := t.doc.Current()
			if err == nil {
				// What the lengths have settled is kept, since a plain run takes only the first rows.
				f.Table = model.TableFeed(read.Table)
				doc, err = dataset.Bind(doc, n.ID, f, read.Tensor, role.name == validationRole)
			}
			if err != nil {
				t.Alert("The file cannot be bound", err.Error())
				return
			}
			t.doc.Feeds.RowNotes = append(
				slices.DeleteFunc(t.doc.Feeds.RowNotes, func(note string) bool { return document.IsAbout(note, &f) }), read.Notes...)
			t.allowFiles([]string{f.Path})
			t.doc.Apply("bind "+n.ID, doc)
			t.Tell("%s has %d %s rows", n.ID, read.Tensor.Shape()[0], role.name)
		}
	})
}

// readRows reads the others' files too, if their length may settle an ambiguous table.
func readRows(n *model.Node, f *model.Feed, role dataRole, others []*model.Node) tensorfile.Reading {
	inputs := []feed.Input{feed.Read(n, f)}
	if len(inputs[0].Readings) > 1 {
		for _, other := range others {
			inputs = append(inputs, feed.Read(other, *role.in(other)))
		}
	}
	return feed.SettleRows(inputs)[0]
}

// dataWasRead follows the reading of the files for a run of training, which ended with err. If a table
// was ambiguous, it asks about that, and then calls again.
func (t *training) dataWasRead(notes []string, err error, again func()) {
	t.doc.Feeds.RowNotes = notes
	if a, ambiguous := errors.AsType[*feed.Ambiguity](err); ambiguous {
		dialogs.AskAboutSaved(t, nil, a, again)
	}
}

// askFolder binds a folder in MNIST's format, and then calls then, which may be nil.
func (t *training) askFolder(then func()) {
	folder := ui.NewEntry("", nil)
	about := "It holds train-images-idx3-ubyte and train-labels-idx1-ubyte, which may end in .gz. The t10k files, if it has them, validate."
	if info, err := os.Stat(DebianFolder); err == nil && info.IsDir() {
		folder.SetText(DebianFolder)
		about += " Fashion-MNIST is installed on this computer."
	}
	browse := ui.NewOutlinedButton("Browse…", func() {
		dialogs.Chooser(t, "Choose any file in the folder", "", nil, func(path string) { folder.SetText(filepath.Dir(path)) }).
			ShowOpen(t.Window())
	})
	ui.Dialog{
		Title: "A folder in MNIST's format", Focus: folder, OK: "Use this folder",
		Content: container.NewVBox(ui.NewLabel(about).Wrapped(), container.NewBorder(nil, nil, nil, browse, folder)),
		OnOK: func() error {
			path := strings.TrimSpace(folder.Text())
			if path == "" {
				return errors.New("type the folder's path, or browse to it")
			}
			doc, files, err := dataset.BindMNIST(t.doc.Current(), path)
			if err != nil {
				return err
			}
			t.allowFiles(files)
			if t.doc.Apply("bind "+filepath.Base(path), doc); then != nil {
				then()
			}
			return nil
		},
	}.Show(t.Window())
}
