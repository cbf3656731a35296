package picture

import (
	"image"
	"image/png"
	"io"
	"math"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// A graph too large for these is drawn smaller.
const (
	longestSide = 30_000
	mostPixels  = 60_000_000
	margin      = 40
)

// PNG writes the top level at twice the canvas's size.
func PNG(w io.Writer, checked *model.Checked) error {
	scene := sceneOf(checked)
	bounds, _ := scene.Bounds()
	origin := bounds.Min.Sub(render.Point{X: margin, Y: margin})
	size := bounds.Max.Sub(origin).Add(render.Point{X: margin, Y: margin})
	pixels := min(2, longestSide/max(size.X, size.Y), math.Sqrt(mostPixels/(size.X*size.Y)))
	img := image.NewRGBA(image.Rect(0, 0, max(int(size.X*pixels), 1), max(int(size.Y*pixels), 1)))
	view := render.Viewport{Origin: origin, Zoom: min(pixels, 1)}
	render.NewPainter(theme.Dark).Draw(img, scene, view, max(pixels, 1), render.Overlay{})
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, img)
}
