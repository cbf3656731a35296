package app

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/imagefile"
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const feedText = "Feed from a file…"

func (e *editor) askFeedFile(variable *model.Entry) {
	e.chooser("Feed "+variable.Node.ID, "", feed.Extensions(), func(path string) {
		e.askFeed(variable, model.Feed{Path: path})
	}).ShowOpen(e.window.Canvas())
}

// askFeed reads the file, and then asks which part of it to feed, starting from f.
func (e *editor) askFeed(variable *model.Entry, f model.Feed) {
	e.tell("Reading %s…", filepath.Base(f.Path))
	e.background(func() func() {
		d := &feedDialog{editor: e, place: variable.Scope.Place, variable: variable.Node, feed: f}
		notes, err := d.load()
		return func() {
			if e.tell(""); err != nil {
				e.alert("The file cannot be read", err.Error())
				return
			}
			if d.picture != nil {
				d.showForPicture()
			} else {
				d.show(notes)
			}
		}
	})
}

// load reads the whole file: a picture, several arrays, or one with no name.
func (d *feedDialog) load() (notes []string, err error) {
	switch path := d.feed.Path; {
	case imagefile.Is(path):
		d.picture, err = imagefile.Read(path)
	case slices.Contains([]string{".npz", ".safetensors"}, strings.ToLower(filepath.Ext(path))):
		d.arrays, notes, err = tensorfile.ReadAll(path)
	default:
		d.arrays = make([]tensorfile.Named, 1)
		d.arrays[0].Tensor, notes, err = feed.Read(d.variable, &model.Feed{Path: path})
	}
	return notes, err
}

type feedDialog struct {
	*editor
	place    model.Place
	variable *model.Node
	feed     model.Feed
	arrays   []tensorfile.Named
	picture  image.Image
	whole    *tensor.Tensor

	rows, reshape, scale *ui.Entry
	holds, gives         *ui.Label
	adopt                *ui.Check
}

func (d *feedDialog) show(notes []string) {
	const manyRows, firstRows = 5000, "0:100"
	field := func(text, hint string) *ui.Entry {
		entry := ui.NewEntry(text, nil)
		entry.PlaceHolder, entry.OnChanged = hint, func(string) { d.preview() }
		return entry
	}
	rows := []fyne.CanvasObject{ui.NewMuted("file"), ui.NewLabel(filepath.Base(d.feed.Path))}
	if chooser := d.arrayChooser(); chooser != nil {
		rows = append(rows, ui.NewMuted("array"), chooser)
	}
	if shape := d.whole.Shape(); len(shape) > 0 && shape[0] > manyRows && d.variable.Feed == nil {
		d.feed.Rows = firstRows
	}
	var reshape, scale string
	if len(d.feed.Reshape) > 0 {
		reshape = string(notation.FormatAttr(ops.Ints(d.feed.Reshape)))
	}
	if d.feed.Scale != 0 {
		scale = strconv.FormatFloat(d.feed.Scale, 'g', -1, 64)
	}
	d.rows, d.reshape, d.scale = field(d.feed.Rows, "all, or as in 0:100"), field(reshape, "unchanged, or as in -1, 784"), field(scale, "none, or as in 1/255")
	d.holds, d.gives = ui.NewMono(""), ui.NewMono("").Wrapped()
	content := container.NewVBox(ui.NewForm(append(rows,
		ui.NewMuted("holds"), d.holds, ui.NewMuted("rows"), d.rows, ui.NewMuted("reshape"), d.reshape,
		ui.NewMuted("scale"), d.scale, ui.NewMuted("gives"), d.gives)...), d.adoptCheck())
	for _, note := range notes {
		content.Add(ui.NewMuted(strings.TrimPrefix(note, d.feed.Path+": ")).Wrapped())
	}
	d.preview()
	ui.Dialog{Title: "Feed " + d.variable.ID, Content: content, Focus: d.rows, OK: "Feed", OnOK: d.confirm}.Show(d.window.Canvas())
	d.rows.SelectAll()
}

func (d *feedDialog) adoptCheck() fyne.CanvasObject {
	_, declared := d.variable.Declared()
	isVariable := d.variable.Op == "variable"
	d.adopt = ui.NewCheck("Give the variable this shape", declared == nil && isVariable, nil)
	d.adopt.Hidden = !isVariable
	return d.adopt
}

// arrayChooser picks the array to begin with, and returns nil if the file has no choice.
func (d *feedDialog) arrayChooser() fyne.CanvasObject {
	var names []string
	for _, array := range d.arrays {
		names = append(names, array.Name)
	}
	pick := func(name string) {
		array := d.arrays[max(slices.Index(names, name), 0)]
		d.feed.Key, d.whole = array.Name, array.Tensor
	}
	if pick(cmp.Or(d.feed.Key, d.variable.ID)); len(names) == 1 {
		return nil
	}
	return ui.NewSelect(names, d.feed.Key, func(name string) {
		pick(name)
		d.preview()
	})
}

// read takes the fields into the feed.
func (d *feedDialog) read() (err error) {
	d.feed.Rows, d.feed.Reshape = strings.TrimSpace(d.rows.Text()), nil
	def := ops.AttrDef{Name: "reshape", Kind: ops.IntsKind}
	if raw, err := notation.AttrFromTyped(def, d.reshape.Text()); err != nil {
		return errors.New("reshape must be sizes, as in -1, 784")
	} else if raw != nil {
		sizes, _ := notation.ParseAttr(def, raw) // it has just been read
		d.feed.Reshape = sizes.(ops.Ints)
	}
	d.feed.Scale, err = parseScale(d.scale.Text())
	return err
}

func parseScale(text string) (float64, error) {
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

// preview shows the shape that the fields give. It leaves out the scale, which would touch every element.
func (d *feedDialog) preview() {
	d.holds.SetText(d.whole.DType().Short() + d.whole.Shape().String())
	err := d.read()
	var data *tensor.Tensor
	if err == nil {
		data, err = tensorfile.Selection{Rows: d.feed.Rows, Reshape: d.feed.Reshape}.Apply(d.whole)
	}
	if err != nil {
		d.gives.SetColor(&ui.Colors.Problem)
		d.gives.SetText(err.Error())
		return
	}
	d.gives.SetColor(&ui.Colors.Text)
	d.gives.SetText(feed.Fit(d.variable, &d.feed, data).Shape().String())
}

func (d *feedDialog) confirm() error {
	if err := d.read(); err != nil {
		return err
	}
	data, err := feed.Select(d.whole, &d.feed)
	if err != nil {
		return err
	}
	return d.feedData(data)
}

func (d *feedDialog) feedData(data *tensor.Tensor) error {
	if body := d.doc.At(d.place); body == nil || body.Index(d.variable.ID) < 0 {
		return fmt.Errorf("the variable %q is no longer there", d.variable.ID)
	}
	data = feed.Fit(d.variable, &d.feed, data)
	if _, dims := d.variable.Declared(); dims != nil && !d.adopt.Checked {
		if err := dims.Bind(data.Shape(), map[string]int{}); err != nil {
			return fmt.Errorf("%w: reshape it, or give the variable this shape", err)
		}
	}
	d.feeds.allow(d.feed.Path)
	d.apply("feed "+d.variable.ID, edit.Change(d.doc, d.place, func(n *model.Node) {
		if n.Feed = &d.feed; d.adopt.Checked {
			d.declare(n, data)
		}
		d.feeds.put(n, data)
	}, d.variable.ID))
	return nil
}

// declare gives a variable the shape of data. An input's first axis is named,
// so that it can be fed other rows later, and labels keep their integer type.
func (d *feedDialog) declare(n *model.Node, data *tensor.Tensor) {
	const batch = "batch"
	dims := ops.Sizes(data.Shape()...)
	if size, named := d.checked.Sizes[batch]; len(dims) > 0 && n.Value == nil && (!named || size == 1 || size == dims[0].Size) {
		dims[0] = ops.Dim{Name: batch}
	}
	edit.SetAttr(n, "shape", notation.FormatAttr(dims))
	if n.Attrs["dtype"] == nil && n.Value == nil && len(dims) == 1 && data.DType().IsInteger() {
		edit.SetAttr(n, "dtype", notation.FormatAttr(ops.DType(data.DType())))
	}
}
