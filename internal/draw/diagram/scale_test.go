package diagram

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// mesh has no positions, and one and a half wires a node. It is 100 nodes tall,
// and one wire in fifteen comes from anywhere at all to the left.
func mesh(count int) *model.Document {
	const rows = 100
	random, doc := rand.New(rand.NewPCG(1, 2)), &model.Document{}
	ref := func(i int) model.Ref { return model.Ref{Node: fmt.Sprint("node", i)} }
	for i := range count {
		n := &model.Node{ID: ref(i).Node, Op: "add"}
		switch column := i / rows * rows; {
		case i < rows:
			n.Op = "variable"
		case i%2 == 1:
			n.Op, n.Inputs = "tanh", []model.Ref{ref(i - rows)}
		case i%10 == 0:
			n.Inputs = []model.Ref{ref(i - rows), ref(random.IntN(column))}
		default:
			n.Inputs = []model.Ref{ref(i - rows), ref(i - rows + 1)}
		}
		doc.Nodes = append(doc.Nodes, n)
	}
	return doc
}

func eachSize(b *testing.B, run func(b *testing.B, doc *model.Document)) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) { run(b, mesh(count)) })
	}
}

func screenImage() *image.RGBA { return image.NewRGBA(image.Rect(0, 0, 1600, 900)) }

// workingView has at least 60 nodes in it, from the middle of the graph.
func workingView(scene *render.Scene) render.Viewport {
	view := render.Viewport{Origin: scene.Outlines[len(scene.Outlines)/2+50].Pos, Zoom: 1.2}
	for inView(scene, view) < 60 {
		view.Zoom -= 0.02
	}
	return view
}

func inView(scene *render.Scene, view render.Viewport) int {
	return len(scene.Touching(render.Span(view.Origin, view.ToWorld(render.Point{X: 1600, Y: 900}))))
}

// BenchmarkOpen is all that follows decoding, less the check: layout, diagram, scene and first frame.
func BenchmarkOpen(b *testing.B) {
	eachSize(b, func(b *testing.B, doc *model.Document) {
		checked, img := Placed(doc).Check(model.Options{}), screenImage()
		for b.Loop() {
			Placed(doc)
			scene := New(checked.Top.Body).Scene(checked.Top)
			render.NewPainter(theme.Dark).Draw(img, scene, workingView(scene), 1, render.Overlay{Minimap: true})
		}
	})
}

func BenchmarkFrame(b *testing.B) {
	eachSize(b, func(b *testing.B, doc *model.Document) {
		checked := Placed(doc).Check(model.Options{})
		scene := New(checked.Top.Body).Scene(checked.Top)
		decor := render.Decor{Node: func(n *render.Node) {
			n.Time, n.Preview = "41 µs", []float64{1, -2, 3, -4, 5, -6, 7, -8, 1, -2, 3, -4, 5, -6, 7, -8}
		}}
		for _, name := range []string{"pan", "zoom", "select", "all"} {
			b.Run(name, func(b *testing.B) {
				painter, img, shown := render.NewPainter(theme.Dark), screenImage(), scene.Decorated(decor)
				overlay, start := render.Overlay{Minimap: true, Selected: map[string]bool{"node5050": true}}, workingView(scene)
				if name == "all" {
					start = scene.Frame(render.Point{X: 1600, Y: 900})
				}
				painter.Draw(img, shown, start, 1, overlay)
				for step := 0; b.Loop(); step++ {
					view := start
					view.Origin.X += float64(step%200) * 7.3
					switch name {
					case "zoom":
						view.Zoom *= 0.85 + float64(step%300)/1000
					case "select":
						shown = scene.Decorated(decor)
					}
					painter.Draw(img, shown, view, 1, overlay)
				}
				b.ReportMetric(float64(inView(scene, start)), "nodes")
			})
		}
	})
}

// BenchmarkEdit is what follows the check of an edit that adds or removes a node: diagram, scene and frame.
func BenchmarkEdit(b *testing.B) {
	eachSize(b, func(b *testing.B, doc *model.Document) {
		doc = Placed(doc)
		shorter := doc.Edit(nil, func(b *model.Body) { b.Nodes = slices.Delete(b.Nodes, len(b.Nodes)-2, len(b.Nodes)-1) })
		scopes := []*model.Scope{doc.Check(model.Options{}).Top, shorter.Check(model.Options{}).Top}
		d, painter, img := New(&doc.Body), render.NewPainter(theme.Dark), screenImage()
		for step := 1; b.Loop(); step++ {
			d = d.Update(scopes[step%2].Body)
			scene := d.Scene(scopes[step%2])
			painter.Draw(img, scene, workingView(scene), 1, render.Overlay{Minimap: true})
		}
	})
}
