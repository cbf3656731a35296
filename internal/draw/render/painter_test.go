package render

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

func picture(s *Scene, scale float64, overlay Overlay) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, int(800*scale), int(400*scale)))
	NewPainter(theme.Dark).Draw(img, s, Viewport{Zoom: 1}, scale, overlay)
	return img
}

func TestColours(t *testing.T) {
	c := theme.Dark
	topEdge, input := Point{420, 20}, Point{340, 82}
	for name, test := range map[string]struct {
		change func(*Node)
		at     Point
		want   color.NRGBA
	}{
		"card":          {func(*Node) {}, Point{420, 90}, c.Card},
		"family":        {func(*Node) {}, Point{349, 36}, c.Family("Maths")},
		"gradient":      {func(n *Node) { n.IsGradient = true }, Point{349, 36}, c.Gradient},
		"problem":       {func(n *Node) { n.State = Problem }, topEdge, c.Problem},
		"paused":        {func(n *Node) { n.Paused = true }, topEdge, c.Paused},
		"breakpoint":    {func(n *Node) { n.Breakpoint = true }, Point{340, 20}, c.Problem},
		"wrong port":    {func(n *Node) { n.Inputs[1].Wrong = true }, input, c.Problem},
		"optional port": {func(n *Node) { n.Inputs[1].Optional = true }, input, c.Canvas},
		"preview":       {func(n *Node) { n.Preview = []float64{math.NaN(), 1} }, Point{355, 104}, c.NaN},
		"callout":       {func(n *Node) { n.State, n.Message = Warning, "careful" }, Point{360, 132}, c.Time},
	} {
		for _, scale := range []float64{1, 2} {
			nodes, wires := pair()
			test.change(&nodes[1])
			got := picture(NewScene(nodes, wires), scale, Overlay{}).RGBAAt(int(test.at.X*scale), int(test.at.Y*scale))
			if color.NRGBA(got) != test.want {
				t.Errorf("%s at scale %v: got %v, want %v", name, scale, got, test.want)
			}
		}
	}
}

func TestEveryMarkLooksDifferent(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*Node, *Overlay){
		"plain":     func(*Node, *Overlay) {},
		"blocked":   func(n *Node, _ *Overlay) { n.State = Blocked },
		"warning":   func(n *Node, _ *Overlay) { n.State = Warning },
		"ghost":     func(n *Node, _ *Overlay) { n.Ghost = true },
		"body":      func(n *Node, _ *Overlay) { n.HasBody = true },
		"stale":     func(n *Node, _ *Overlay) { n.Stale = true },
		"lit":       func(n *Node, _ *Overlay) { n.Lit = true },
		"output":    func(n *Node, _ *Overlay) { n.IsOutput = true },
		"NaN":       func(n *Node, _ *Overlay) { n.HasNaN = true },
		"Inf":       func(n *Node, _ *Overlay) { n.HasInf = true },
		"watched":   func(n *Node, _ *Overlay) { n.Watched = true },
		"frozen":    func(n *Node, _ *Overlay) { n.Frozen = true },
		"heat":      func(n *Node, _ *Overlay) { n.Heat = 0.5 },
		"badge":     func(n *Node, _ *Overlay) { n.Badge = "12%" },
		"number":    func(n *Node, _ *Overlay) { n.Number = &Number{Value: 2} },
		"scalar 2":  func(n *Node, _ *Overlay) { n.Preview = []float64{2} },
		"scalar 3":  func(n *Node, _ *Overlay) { n.Preview = []float64{3} },
		"break":     func(n *Node, _ *Overlay) { n.Breakpoint = true },
		"break if":  func(n *Node, _ *Overlay) { n.Breakpoint, n.Conditional = true, true },
		"on a port": func(n *Node, o *Overlay) { o.Hover = Hit{InputPort, Port{n.ID, 1}} },
		"on a wire": func(n *Node, o *Overlay) { o.Hover = Hit{OnWire, Port{n.ID, 1}} },
		"time":      func(n *Node, _ *Overlay) { n.Time = "41 µs" },
		"captured":  func(n *Node, _ *Overlay) { n.Inputs[0].Captured = true },
		"selected":  func(n *Node, o *Overlay) { o.Selected = map[string]bool{n.ID: true} },
		"moved":     func(n *Node, o *Overlay) { o.Selected, o.Moved = map[string]bool{n.ID: true}, Point{5, 5} },
		"hovered":   func(n *Node, o *Overlay) { o.Hover = Hit{Body, Port{Node: n.ID}} },
	} {
		nodes, wires := pair()
		var overlay Overlay
		change(&nodes[1], &overlay)
		pixels := string(picture(NewScene(nodes, wires), 1, overlay).Pix)
		if other, ok := seen[pixels]; ok {
			t.Errorf("%s looks like %s", name, other)
		}
		seen[pixels] = name
	}
}

func TestEmptySceneHasAHintAndNoMinimap(t *testing.T) {
	s := NewScene(nil, nil)
	blank := picture(s, 1, Overlay{}).Pix
	if !bytes.Equal(blank, picture(s, 1, Overlay{Minimap: true}).Pix) {
		t.Error("the minimap is drawn")
	}
	if s.Hint = "Add a node"; bytes.Equal(blank, picture(s, 1, Overlay{}).Pix) {
		t.Error("the hint is not drawn")
	}
}

func TestStrokeLaysTheSameInkAtEveryAngle(t *testing.T) {
	const length, width = 80, 2
	for angle := 0.0; angle < 2*math.Pi; angle += 0.1 {
		img := image.NewRGBA(image.Rect(0, 0, 200, 200))
		s, centre, step := newSurface(img), Point{100.3, 100}, Point{math.Cos(angle), math.Sin(angle)}.Mul(length/2)
		new(stroker).stroke(&s, []Point{centre, centre.Add(step), centre.Add(step.Mul(2))}, width, color.NRGBA{255, 255, 255, 255})
		area := 0.0
		for i := 0; i < len(img.Pix); i += 4 {
			area += float64(img.Pix[i]) / 255
		}
		if want := length*width + math.Pi; math.Abs(area-want) > 0.05*want {
			t.Errorf("at angle %.1f the area is %.1f, want %.1f", angle, area, want)
		}
	}
}

func TestAnythingDrawsWithinTheImage(t *testing.T) {
	painter := NewPainter(theme.Dark)
	number := rapid.OneOf(rapid.Float64Range(-200, 300), rapid.Float64(),
		rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\xff\xfe", "a\nb\x00", "世界🙂", "\u0301\u202e"}))
	rapid.Check(t, func(t *rapid.T) {
		point := func() Point { return Point{number.Draw(t, "x"), number.Draw(t, "y")} }
		var nodes []Node
		var wires []Wire
		for i := range 3 {
			words, flag := text.Draw(t, "words"), rapid.Bool().Draw(t, "flag")
			nodes = append(nodes, Node{
				ID: fmt.Sprint(i), Title: words, Op: words, Time: words, Message: words, Pos: point(),
				Inputs: []Input{{Name: words}, {Captured: true}}, Outputs: []Output{{Name: words, Type: words}},
				Fixes: []string{words}, Badge: words, Heat: number.Draw(t, "heat"), Number: &Number{number.Draw(t, "number"), flag},
				State: State(rapid.IntRange(0, 3).Draw(t, "state")), Preview: rapid.SliceOf(number).Draw(t, "preview"),
				Ghost: flag, Lit: flag, Paused: flag, Stale: flag, Breakpoint: flag,
			})
			wires = append(wires, Wire{Port{"0", 0}, Port{fmt.Sprint(i), 0}})
		}
		view := Viewport{Zoom: rapid.OneOf(rapid.Float64Range(0.05, 2), number).Draw(t, "zoom")}
		if rapid.Bool().Draw(t, "panned") {
			view.Origin = point()
		}
		whole := image.NewRGBA(image.Rect(0, 0, 402, 302))
		part := image.Rect(1, 1, 1+rapid.IntRange(0, 400).Draw(t, "width"), 1+rapid.IntRange(0, 300).Draw(t, "height"))
		painter.Draw(whole.SubImage(part).(*image.RGBA), NewScene(nodes, wires), view, rapid.Float64Range(0.5, 3).Draw(t, "scale"), Overlay{
			Minimap: true,
			Pull: &Pull{
				Anchor: Hit{OutputPort, Port{"0", 0}}, Target: Hit{InputPort, Port{"1", 1}},
				Refusal: func(Port) error { return errors.New(nodes[0].Title) },
			},
		})
		for y := range 302 {
			for x := range 402 {
				if drawn := whole.RGBAAt(x, y).A == 255; drawn != image.Pt(x, y).In(part) {
					t.Fatalf("pixel %d,%d: drawn is %v", x, y, drawn)
				}
			}
		}
	})
}
