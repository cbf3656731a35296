package canvas_test

import (
	"fmt"
	"log"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/canvas"
	"github.com/gradwire/gradwire/model"
)

func Example() {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [
		{"id": "x", "op": "variable", "value": [1, 2, 3]},
		{"id": "total", "op": "sum", "inputs": ["x"]}
	]}`), "")
	if err != nil {
		log.Fatal(err)
	}

	// A program with a display has app.New here, and ends with window.ShowAndRun.
	window := test.NewApp().NewWindow("A graph")
	graph := canvas.New(doc)
	graph.OnSelect = func(ids []string) { window.SetTitle(fmt.Sprint(ids)) }
	window.SetContent(graph)
	window.Resize(fyne.NewSize(800, 600))

	graph.Select("total")
	graph.Frame(graph.Selection()...)
	fmt.Println(graph.Selection())
	// Output: [total]
}
