package feeds

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/feed/imagefile"
	"github.com/gradwire/gradwire/model"
)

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
