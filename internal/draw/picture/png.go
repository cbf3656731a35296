package picture

import (
	"image"
	"image/png"
	"io"
	"math"

	"github.com/gradwire/gradwire/internal/draw/diagram"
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

// Thumbnail draws the top level of doc to fill so many pixels. It reads no data files, and may run on any goroutine.
func Thumbnail(doc *model.Document, width, height int, colors *theme.Colors) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, max(width, 1), max(height, 1)))
	scene := sceneOf(doc.Check(model.Options{}))
	bounds, _ := scene.Bounds()
	view := render.Fit(bounds, render.Point{X: float64(img.Rect.Dx()), Y: float64(img.Rect.Dy())})
	render.NewPainter(colors).Draw(img, scene, view, 1, render.Overlay{})
	return img
}

func sceneOf(checked *model.Checked) *render.Scene {
	return diagram.New(&diagram.Placed(checked.Document).Body).Scene(checked.Top)
}
