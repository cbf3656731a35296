package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// meshText has no positions. It is 100 nodes tall, with one and a half wires a node.
func meshText(count int) string {
	const rows = 100
	nodes := make([]string, count)
	for i := range nodes {
		switch {
		case i < rows:
			nodes[i] = fmt.Sprintf(`{"id": "node%d", "op": "variable", "value": 1}`, i)
		case i%2 == 1:
			nodes[i] = fmt.Sprintf(`{"id": "node%d", "op": "tanh", "inputs": ["node%d"]}`, i, i-rows)
		default:
			nodes[i] = fmt.Sprintf(`{"id": "node%d", "op": "add", "inputs": ["node%d", "node%d"]}`, i, i-rows, i-rows+1)
		}
	}
	return `"nodes": [` + strings.Join(nodes, ",") + "]"
}

// BenchmarkWindow times what the window does for each action, up to and with the canvas's next frame. Live values are off.
func BenchmarkWindow(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "mesh.json")
			if err := os.WriteFile(path, []byte(graphText(meshText(count))), 0o600); err != nil {
				b.Fatal(err)
			}
			r := newBareRig(b, tempFolders(b))
			r.window.Resize(fyne.NewSize(1600, 900))
			timed := func(name string, do func(turn int)) {
				b.Run(name, func(b *testing.B) {
					for turn := 0; b.Loop(); turn++ {
						do(turn)
						test.WidgetRenderer(r.view.Canvas).Objects()[0].(*fynecanvas.Raster).Generator(1600, 900)
					}
				})
			}
			open := func(int) {
				if r.tab != nil {
					*private[string](r.doc, "path") = "" // so that the file opens afresh
				}
				r.pending = nil
				r.open(path)
				r.pending[0]()()
				r.follow()
				r.doc.Live.TurnOff("timing")
			}
			if timed("open", open); r.tab == nil {
				open(0)
			}
			id := func(turn int) string { return fmt.Sprint("node", count-150+turn%2) }
			timed("select", func(turn int) { r.view.Choose(id(turn)) })
			timed("refresh", func(int) { r.Refresh() })
			timed("move", func(turn int) { r.moveNodes([]string{id(0)}, render.Point{X: float64(1 - turn%2*2)}) })
			timed("rewire", func(turn int) {
				r.view.Canvas.OnConnect(render.Port{Node: fmt.Sprint("node", turn%2)}, render.Port{Node: id(0)})
			})
			timed("add", func(turn int) { r.addNode("relu", r.view.Canvas.Centre(), model.Ref{Node: id(0)}) })
		})
	}
}
