package picture

import (
	"image"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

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
