package picture

import (
	"bytes"
	"image/color"
	"io"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

func TestThumbnailHasItsSizeAndTheme(t *testing.T) {
	doc := &model.Document{Body: model.Body{Nodes: []*model.Node{{ID: "x", Op: "variable"}}}}
	for _, colors := range []*theme.Colors{theme.Dark, theme.Light} {
		img := Thumbnail(doc, 300, 180, colors)
		if img.Rect.Dx() != 300 || img.Rect.Dy() != 180 || color.NRGBA(img.RGBAAt(110, 110)) != colors.Card {
			t.Errorf("it is %v, with %v on the node", img.Rect, img.RGBAAt(110, 110))
		}
	}
}

func TestNotesAreInPicturesAsText(t *testing.T) {
	doc := &model.Document{}
	doc.Notes = []model.Note{{Text: "a <b>\n\"c\""}}
	for want, write := range map[string]func(io.Writer, *model.Checked) error{"a &lt;b&gt;</text>": SVG, `label="a <b>\l\"c\"\l"`: DOT} {
		var out bytes.Buffer
		if err := write(&out, doc.Check(model.Options{})); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %s in %s: %v", want, &out, err)
		}
	}
}
