package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/base/humanize"
)

// FileChooser describes a dialog that asks for a path. It stands in for
// Fyne's, which truncates the file to be saved: this one never opens a file.
type FileChooser struct {
	Title string
	// Folder is where to start, if not the working folder.
	Folder string
	// Name is the file name to propose.
	Name string
	// Extensions, such as ".json", choose which files are listed; a typed path
	// may have any. Saving adds the first to a name that has none of them.
	Extensions []string
	// Options, if set, is shown below the name.
	Options fyne.CanvasObject
	// OnChosen receives an absolute path after the dialog has closed.
	OnChosen func(path string)
}

// ShowOpen asks for a file that exists.
func (f FileChooser) ShowOpen(c fyne.Canvas) { f.show(c, "Open", (*browser).open) }

// ShowSave asks where to save, and asks again before giving the path of a file that exists.
func (f FileChooser) ShowSave(c fyne.Canvas) { f.show(c, "Save", (*browser).save) }

func (f FileChooser) show(c fyne.Canvas, verb string, accept func(*browser, string) error) {
	b := &browser{request: f, accept: accept, field: NewEntry(f.Name, nil)}
	b.ExtendBaseWidget(b)
	b.up = NewButton("↑ Up", func() { b.visit(filepath.Dir(b.folder)) })
	b.home = NewButton("⌂ Home", func() { b.visit("~") })
	b.list = newList(itemHeight, b.drawRow, b.tapped)
	b.list.empty = "This folder is empty"
	if len(f.Extensions) > 0 {
		b.list.empty = "No " + strings.Join(f.Extensions, ", ") + " files here"
	}
	b.field.PlaceHolder = "File name or path"
	b.field.intercept = b.typedKey
	b.modal = Dialog{
		Title: cmp.Or(f.Title, verb), Content: b, Width: 620, Focus: b.field,
		OK: verb, OnOK: b.submit,
	}.show(c)
	b.field.OnChanged = func(string) { b.modal.setProblem("") }
	for _, start := range []string{f.Folder, ".", "~"} {
		if b.enter(start) == nil {
			break
		}
	}
}

// browser is the content of a FileChooser.
type browser struct {
	widget.BaseWidget
	request  FileChooser
	accept   func(b *browser, path string) error
	modal    *modal
	folder   string
	entries  []folderEntry
	up, home *Button
	list     *list
	field    *Entry
}

func (b *browser) enter(typed string) error {
	folder, err := resolvePath(b.folder, typed)
	if err != nil {
		return err
	}
	entries, err := readFolder(folder, b.request.Extensions)
	if err != nil {
		return err
	}
	b.list.hover(-1)
	b.folder, b.entries = folder, entries
	b.list.restart(len(entries), -1)
	b.up.SetEnabled(filepath.Dir(folder) != folder)
	b.modal.setProblem("")
	b.Refresh()
	return nil
}

// visit enters a folder, keeping a file name that was typed for it.
func (b *browser) visit(folder string) {
	b.modal.canvas.Focus(b.field)
	stale := b.list.selected >= 0 && b.field.Text() == b.entries[b.list.selected].typed()
	if err := b.enter(folder); err != nil {
		b.modal.setProblem(err.Error())
	} else if stale {
		b.propose(b.request.Name)
	}
}

// typed returns what the field shows for an entry.
func (e folderEntry) typed() string {
	name := e.name
	if name == "~" {
		name = "./~" // not the home folder
	}
	if e.isFolder {
		name += "/"
	}
	return name
}

func (b *browser) propose(name string) {
	b.field.SetText(name)
	b.field.SelectAll()
}

func (b *browser) typedKey(key fyne.KeyName) bool {
	moved := b.list.arrow(key, func(int) bool { return true })
	if moved && b.list.selected >= 0 {
		b.propose(b.entries[b.list.selected].typed())
	}
	return moved
}

func (b *browser) tapped(row int, double bool) {
	entry := b.entries[row]
	b.list.selectRow(row)
	// A click on a folder must not wipe out the name under which to save.
	if !entry.isFolder || b.field.Text() == "" {
		b.propose(entry.typed())
	}
	if double && entry.isFolder {
		b.visit(filepath.Join(b.folder, entry.name))
	} else if double {
		b.modal.confirm()
	}
}

func (b *browser) submit() error {
	typed := strings.TrimSpace(b.field.Text())
	if typed == "" {
		return errors.New("choose a file, or type its name")
	}
	path, err := resolvePath(b.folder, typed)
	if err != nil {
		return err
	}
	if !isFolder(path) && !os.IsPathSeparator(typed[len(typed)-1]) {
		return b.accept(b, path)
	}
	if err := b.enter(path); err != nil {
		return err
	}
	b.propose(b.request.Name)
	return errStayOpen
}

func (b *browser) open(path string) error {
	if _, err := os.Stat(path); err != nil {
		return pathProblem(path, err)
	}
	b.choose(path)
	return nil
}

func (b *browser) save(path string) error {
	if !hasExtension(path, b.request.Extensions) {
		path += b.request.Extensions[0]
	}
	folder, name := filepath.Dir(path), filepath.Base(path)
	info, err := os.Stat(path)
	switch {
	case !isFolder(folder):
		return fmt.Errorf("there is no folder %s", folder)
	case errors.Is(err, fs.ErrNotExist):
		b.choose(path)
		return nil
	case err != nil:
		return pathProblem(path, err)
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	}
	var question *modal
	question = Dialog{
		Title:   "Replace " + name + "?",
		Content: NewLabel(fmt.Sprintf("%s already has a file of that name.", folder)).Wrapped(),
		OK:      "Replace",
		OnOK: func() error {
			question.close()
			b.choose(path)
			return nil
		},
	}.show(b.modal.canvas)
	return errStayOpen
}

func (b *browser) choose(path string) {
	b.modal.close()
	b.request.OnChosen(path)
}

func (b *browser) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(b, b.draw, fixedSize(360, 380))
}

func (b *browser) draw(p *paint.Painter, box paint.Box) {
	const gap = 8
	bar := box.CutTop(controlHeight)
	p.Place(b.home, bar.CutRight(b.home.MinSize().Width))
	p.Place(b.up, bar.CutRight(b.up.MinSize().Width))
	bar.CutRight(gap)
	p.Text(bar, paint.Mono.Tail(b.folder, bar.W), paint.Mono, colors.Muted)
	box.CutTop(gap)
	if options := b.request.Options; options != nil {
		p.Place(options, box.CutBottom(options.MinSize().Height))
		box.CutBottom(gap)
	}
	p.Place(b.field, box.CutBottom(controlHeight))
	box.CutBottom(gap + 2)
	p.Frame(box, controlRadius, colors.Canvas, colors.Border)
	p.Place(b.list, box.Inset(1, 6))
}

func (b *browser) drawRow(p *paint.Painter, row int, box paint.Box) {
	entry := b.entries[row]
	icon := box.CutLeft(24)
	if entry.isFolder {
		p.Fill(paint.Box{X: icon.X, Y: icon.Y + 6, W: 7, H: 4}, 1, colors.Accent)
		p.Fill(paint.Box{X: icon.X, Y: icon.Y + 8, W: 14, H: 10}, 2, colors.Accent)
	} else {
		p.Frame(paint.Box{X: icon.X + 2, Y: icon.Y + 5, W: 11, H: 14}, 2, colors.Card, colors.Muted)
		p.TextRight(box.CutRight(80), humanize.Bytes(entry.size), paint.SmallMono, colors.Muted)
	}
	p.Text(box, entry.name, paint.Body, colors.Text)
}

type folderEntry struct {
	name     string
	isFolder bool
	size     int64
}

// readFolder lists the folders and then the files with one of extensions,
// leaving out hidden ones.
func readFolder(folder string, extensions []string) ([]folderEntry, error) {
	all, err := os.ReadDir(folder)
	if err != nil {
		return nil, pathProblem(folder, err)
	}
	var folders, files []folderEntry
	for _, entry := range all {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || entry.Type().IsRegular() && !hasExtension(name, extensions) {
			continue
		}
		info, err := os.Stat(filepath.Join(folder, name)) // follows links
		switch {
		case err != nil: // a dangling link, or gone since the listing
		case info.IsDir():
			folders = append(folders, folderEntry{name: name, isFolder: true})
		case hasExtension(name, extensions):
			files = append(files, folderEntry{name: name, size: info.Size()})
		}
	}
	byName := func(a, b folderEntry) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) }
	slices.SortStableFunc(folders, byName)
	slices.SortStableFunc(files, byName)
	return append(folders, files...), nil
}

func hasExtension(name string, extensions []string) bool {
	return len(extensions) == 0 || slices.ContainsFunc(extensions, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(name), strings.ToLower(extension))
	})
}

// resolvePath returns the absolute path that typed means in folder.
func resolvePath(folder, typed string) (string, error) {
	if typed == "~" || strings.HasPrefix(filepath.ToSlash(typed), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("cannot find the home folder: %w", err)
		}
		return filepath.Join(home, typed[1:]), nil
	}
	if !filepath.IsAbs(typed) {
		typed = filepath.Join(folder, typed)
	}
	return filepath.Abs(typed)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// pathProblem words err without the name of the system call that met it.
func pathProblem(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", path)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
