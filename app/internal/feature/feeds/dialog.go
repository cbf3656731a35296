package feeds

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/feed/imagefile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const feedText = "Feed from a file…"

func (s *feeds) askFeedFile(variable *model.Entry) {
	dialogs.Chooser(s, "Feed "+variable.Node.ID, "", feed.Extensions(), func(path string) {
		s.askFeed(variable, model.Feed{Path: path})
	}).ShowOpen(s.Window())
}

// askFeed reads the file, and then asks which part of it to feed, starting from f.
func (s *feeds) askFeed(variable *model.Entry, f model.Feed) {
	s.Tell("Reading %s…", filepath.Base(f.Path))
	d := &feedDialog{feeds: s, place: variable.Scope.Place, variable: variable.Node, feed: f}
	d.load(func() {
		s.Tell("")
		switch a, ambiguous := errors.AsType[*feed.Ambiguity](d.fault); {
		case ambiguous:
			dialogs.AskAboutTable(s, a.Question, func(answer tensorfile.Answer) { s.askFeed(variable, a.Answered(f, answer)) })
		case d.fault != nil && (f.Table == (model.TableFeed{}) || !feed.IsTable(f.Path)): // else an option may be at fault
			s.Alert("The file cannot be read", d.fault.Error())
		case d.picture != nil:
			d.showForPicture()
		default:
			// What the shapes have settled is kept, since the dialog may change them.
			d.feed.Table = cmp.Or(d.table, f.Table)
			d.show()
		}
	})
}

// fileContents is the whole of a file: a picture, several arrays, or one with no name.
type fileContents struct {
	arrays  []tensorfile.Named
	picture image.Image
	notes   []string
	// table says how a table was read.
	table model.TableFeed
	fault error
}

// load reads the file in the background, and then calls then, unless another load has begun.
func (d *feedDialog) load(then func()) {
	f := d.feed
	others := slices.DeleteFunc(slices.Clone(d.doc.Feeds.Inputs), func(in feed.Input) bool { return in.Variable == d.variable })
	d.fault = errors.New("the file is being read")
	d.Background(func() func() {
		contents := readContents(d.variable, f, others)
		return func() {
			if f.Table == d.feed.Table {
				d.fileContents = contents
				then()
			}
		}
	})
}

func readContents(variable *model.Node, f model.Feed, others []feed.Input) (c fileContents) {
	switch {
	case imagefile.Is(f.Path):
		c.picture, c.fault = imagefile.Read(f.Path)
	case slices.Contains([]string{".npz", ".safetensors"}, strings.ToLower(filepath.Ext(f.Path))):
		c.arrays, c.notes, c.fault = tensorfile.ReadAll(f.Path)
	default:
		f.Key = ""
		whole := feed.ReadWhole(variable, &f)
		read := whole.Readings[0]
		if len(whole.Readings) > 1 {
			if read = feed.Settle(append(others, whole.Selected(&f)), nil)[len(others)]; read.Err == nil {
				at := slices.IndexFunc(whole.Readings, func(r tensorfile.Reading) bool { return r.Table == read.Table })
				read.Tensor = whole.Readings[at].Tensor
			}
		}
		c = fileContents{
			arrays: []tensorfile.Named{{Tensor: read.Tensor}}, notes: read.Notes, table: model.TableFeed(read.Table), fault: read.Err,
		}
	}
	return c
}

type feedDialog struct {
	*feeds
	place    model.Place
	variable *model.Node
	feed     model.Feed
	fileContents
	whole *tensor.Tensor

	rows, reshape, scale *ui.Entry
	holds, gives         *ui.Label
	adopt                *ui.Check
	remarks              *fyne.Container
}

func (d *feedDialog) show() {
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
	rows = append(rows, dialogs.TableFields(&d.feed, func() {
		d.load(func() {
			d.whole = d.arrays[0].Tensor
			d.preview()
		})
	})...)
	if d.fault == nil && len(d.whole.Shape()) > 0 && d.whole.Shape()[0] > manyRows && d.variable.Feed == nil {
		d.feed.Rows = firstRows
	}
	var reshape, scale string
	if len(d.feed.Reshape) > 0 {
		reshape = string(notation.FormatAttr(ops.Ints(d.feed.Reshape)))
	}
	if d.feed.Scale != 0 {
		scale = strconv.FormatFloat(d.feed.Scale, 'g', -1, 64)
	}
	d.rows, d.reshape = field(d.feed.Rows, "all, or as in 0:100"), field(reshape, "unchanged, or as in -1, 784")
	d.scale = field(scale, "none, or as in 1/255")
	d.holds, d.gives, d.remarks = ui.NewMono(""), ui.NewMono("").Wrapped(), container.NewVBox()
	content := container.NewVBox(ui.NewForm(append(rows,
		ui.NewMuted("holds"), d.holds, ui.NewMuted("rows"), d.rows, ui.NewMuted("reshape"), d.reshape,
		ui.NewMuted("scale"), d.scale, ui.NewMuted("gives"), d.gives)...), d.adoptCheck(), d.remarks)
	d.preview()
	ui.Dialog{Title: "Feed " + d.variable.ID, Content: content, Focus: d.rows, OK: "Feed", OnOK: d.confirm}.Show(d.Window())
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
	d.feed.Scale, err = dialogs.ParseScale(d.scale.Text())
	return err
}

// preview shows the shape that the fields give. It leaves out the scale, which would touch every element.
func (d *feedDialog) preview() {
	d.remarks.Objects = noteLabels(d.notes, d.feed.Path)
	d.remarks.Refresh()
	if d.holds.SetText(""); d.fault == nil {
		d.holds.SetText(d.whole.DType().Short() + d.whole.Shape().String())
	}
	err := cmp.Or(d.fault, d.read())
	var data *tensor.Tensor
	if err == nil {
		data, err = tensorfile.Selection{Rows: d.feed.Rows, Reshape: d.feed.Reshape}.Apply(d.whole)
	}
	if err != nil {
		d.gives.SetColor(&ui.Colors.Problem)
		d.gives.SetText(document.ShortenPath(err.Error(), d.feed.Path))
		return
	}
	d.gives.SetColor(&ui.Colors.Text)
	d.gives.SetText(feed.Fit(d.variable, &d.feed, data).Shape().String())
}

func (d *feedDialog) confirm() error {
	if err := cmp.Or(d.fault, d.read()); err != nil {
		return err
	}
	data, err := feed.Select(d.whole, &d.feed)
	if err != nil {
		return err
	}
	return d.feedData(data)
}

func (d *feedDialog) feedData(data *tensor.Tensor) error {
	if body := d.doc.Current().At(d.place); body == nil || body.Index(d.variable.ID) < 0 {
		return fmt.Errorf("the variable %q is no longer there", d.variable.ID)
	}
	data = feed.Fit(d.variable, &d.feed, data)
	if _, dims := d.variable.Declared(); dims != nil && !d.adopt.Checked {
		if err := dims.Bind(data.Shape(), map[string]int{}); err != nil {
			return fmt.Errorf("%w: reshape it, or give the variable this shape", err)
		}
	}
	d.doc.Feeds.Allow(d.feed.Path)
	d.doc.Apply("feed "+d.variable.ID, edit.Change(d.doc.Current(), d.place, func(n *model.Node) {
		if n.Feed = &d.feed; d.adopt.Checked {
			d.declare(n, data)
		}
		d.doc.Feeds.Put(n, data, d.notes)
	}, d.variable.ID))
	return nil
}

// declare gives a variable the shape of data. An input's first axis is named,
// so that it can be fed other rows later, and labels keep their integer or string type.
func (d *feedDialog) declare(n *model.Node, data *tensor.Tensor) {
	const batch = "batch"
	dims := ops.Sizes(data.Shape()...)
	if size, named := d.doc.Checked().Sizes[batch]; len(dims) > 0 && n.Value == nil && (!named || size == 1 || size == dims[0].Size) {
		dims[0] = ops.Dim{Name: batch}
	}
	edit.SetAttr(n, "shape", notation.FormatAttr(dims))
	if n.Attrs["dtype"] == nil && n.Value == nil && (len(dims) == 1 && data.DType().IsInteger() || data.DType() == tensor.String) {
		edit.SetAttr(n, "dtype", notation.FormatAttr(ops.DType(data.DType())))
	}
}

// showForPicture asks how a picture becomes a tensor, starting from what suits the variable.
func (d *feedDialog) showForPicture() {
	how := &d.feed.Image
	if *how == (model.ImageFeed{}) {
		_, dims := d.variable.Declared()
		*how = imagefile.Guess(d.picture, dims)
	}
	sizeField := func(size, own int) *ui.Entry {
		field := ui.NewEntry("", nil)
		if field.PlaceHolder = fmt.Sprintf("%d, as it is", own); size > 0 {
			field.SetText(strconv.Itoa(size))
		}
		return field
	}
	height, width := sizeField(how.Height, d.picture.Bounds().Dy()), sizeField(how.Width, d.picture.Bounds().Dx())
	counts, colours := []int{1, 3, 4}, []string{"grey", "RGB", "RGBA"}
	thumbnail := fynecanvas.NewImageFromImage(d.picture)
	thumbnail.FillMode = fynecanvas.ImageFillContain
	thumbnail.SetMinSize(fyne.NewSize(96, 96))

	content := container.NewVBox(thumbnail, ui.NewForm(
		ui.NewMuted("file"), ui.NewLabel(filepath.Base(d.feed.Path)),
		ui.NewMuted("layout"), ui.NewSelect(imagefile.Layouts, how.Layout, func(layout string) { how.Layout = layout }),
		ui.NewMuted("channels"), ui.NewSelect(colours, colours[max(slices.Index(counts, how.Channels), 0)], func(name string) {
			how.Channels = counts[slices.Index(colours, name)]
		}),
		ui.NewMuted("height"), height, ui.NewMuted("width"), width,
		ui.NewMuted("values"), ui.NewSelect(imagefile.Scalings, how.Scaling, func(scaling string) { how.Scaling = scaling }),
	), d.adoptCheck())
	ui.Dialog{Title: "Feed " + d.variable.ID, Content: content, OK: "Feed", OnOK: func() error {
		var badHeight, badWidth error
		how.Height, badHeight = parseSize(height.Text())
		how.Width, badWidth = parseSize(width.Text())
		if badHeight != nil || badWidth != nil {
			return errors.New("the height and width must be whole numbers, or empty")
		}
		data, err := imagefile.Tensor(d.picture, *how)
		if err != nil {
			return err
		}
		return d.feedData(data)
	}}.Show(d.Window())
}

func parseSize(text string) (int, error) {
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	return strconv.Atoi(strings.TrimSpace(text))
}
