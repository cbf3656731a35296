package render

import (
	"slices"
	"strings"
	"testing"
)

// pair is a source that feeds the second input of a sink.
func pair() ([]Node, []Wire) {
	return []Node{
		{ID: "source", Title: "source", Family: "Sources", Pos: Point{40, 40}, Outputs: []Output{{Type: "f32[3]"}}},
		{
			ID: "sink", Title: "sink", Op: "add", Family: "Maths", Pos: Point{340, 20},
			Inputs: []Input{{Name: "a"}, {Name: "b"}}, Outputs: []Output{{Type: "f32[3]"}},
		},
	}, []Wire{{Port{"source", 0}, Port{"sink", 1}}}
}

func TestHit(t *testing.T) {
	nodes, wires := pair()
	s := NewScene(append(nodes, Node{ID: "top", Pos: Point{60, 100}}), wires)
	for name, c := range map[string]struct {
		at   Point
		zoom float64
		want Hit
	}{
		"body":                {Point{100, 60}, 1, Hit{Body, Port{"source", 0}}},
		"upper of two bodies": {Point{100, 110}, 1, Hit{Body, Port{"top", 0}}},
		"beside an output":    {Point{211, 90}, 1, Hit{OutputPort, Port{"source", 0}}},
		"nearer of two ports": {Point{330, 73}, 1, Hit{InputPort, Port{"sink", 1}}},
		"port from afar":      {Point{320, 62}, 0.3, Hit{InputPort, Port{"sink", 0}}},
		"port not drawn":      {Point{341, 62}, 0.1, Hit{Body, Port{"sink", 0}}},
		"corner":              {Point{37, 37}, 1, Hit{Corner, Port{"source", 0}}},
		"nothing":             {Point{270, 82}, 1, Hit{}},
	} {
		if got := s.Hit(c.at, c.zoom); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	if got := s.Touching(Span(Point{350, 30}, Point{190, 50})); !slices.Equal(got, []string{"source", "sink"}) {
		t.Errorf("a box touched %v", got)
	}
}

func TestWireAt(t *testing.T) {
	nodes, wires := pair()
	loop := Wire{Port{"sink", 0}, Port{"sink", 0}}
	s := NewScene(nodes, append(wires, loop))
	for at, want := range map[Point]Wire{{270, 87}: wires[0], {270, 95}: {}, {420, 120 + laneGap}: loop} {
		if got, _ := s.WireAt(at, 1); got != want {
			t.Errorf("at %v: got %v, want %v", at, got, want)
		}
	}
}

func TestDanglingWiresAreLeftOut(t *testing.T) {
	nodes, _ := pair()
	s := NewScene(nodes, []Wire{
		{Port{"gone", 0}, Port{"sink", 0}}, {Port{"source", 1}, Port{"sink", 0}},
		{Port{"source", 0}, Port{"sink", 2}}, {Port{"source", -1}, Port{"sink", 0}},
	})
	if len(s.Links) != 0 {
		t.Errorf("kept %v", s.Links)
	}
}

// Culling relies on this.
func TestRoutesStayInBounds(t *testing.T) {
	source := sized(Point{}, nodeWidth, 80)
	for x := -600.0; x < 600; x += 19 {
		for y := -600.0; y < 600; y += 37 {
			sink := source.moved(Point{x, y})
			r := newRoute(outputPos(source, 0), inputPos(sink, 0), source, sink)
			for _, p := range r.flatten(nil, 1) {
				if !r.bounds().grown(1e-6).Contains(p) {
					t.Fatalf("%+v passes %v", r, p)
				}
			}
		}
	}
}

func TestTheMinimapCoversLittle(t *testing.T) {
	s, screen := NewScene([]Node{{ID: "a"}, {ID: "b", Pos: Point{1400, 1000}}, {ID: "far", Pos: Point{90_000, 0}}}, nil), Point{800, 600}
	if _, shown := s.Minimap(s.Frame(Point{8000, 600}), Point{8000, 600}); shown {
		t.Error("it shows while everything is in view")
	}
	view := s.Frame(screen, "a", "b")
	corner := view.ToScreen(s.Node("b").Box().Max)
	place, shown := s.Minimap(view, screen)
	if !shown || place.size().Y != minimapLowest || place.Contains(corner) || !(Rect{Max: screen}).Contains(corner) {
		t.Errorf("the last corner is at %v, and the minimap at %v", corner, place)
	}
	if zoom := s.Frame(screen, "a").Zoom; zoom != 1 {
		t.Errorf("one node is framed at %v", zoom)
	}
}

func TestRevealMovesNoMoreThanItMust(t *testing.T) {
	s, screen := NewScene([]Node{{ID: "a"}, {ID: "far", Pos: Point{9000, 0}}}, nil), Point{800, 600}
	for name, c := range map[string]struct{ corner, origin Point }{
		"in view":           {Point{10, 10}, Point{}},
		"half out":          {Point{750, 200}, Point{74, 0}},
		"out of view":       {Point{2000, 200}, Point{1650, -75}},
		"under the minimap": {Point{680, 540}, Point{330, 265}},
	} {
		if got := s.Reveal(sized(c.corner, 100, 50), Viewport{Zoom: 1}, screen); got.Origin != c.origin {
			t.Errorf("%s: the view goes to %v, want %v", name, got.Origin, c.origin)
		}
	}
}

func TestFitAndWrap(t *testing.T) {
	if got := titleStyle.fit("short", 100).text; got != "short" {
		t.Errorf("got %q", got)
	}
	if got := titleStyle.fit(strings.Repeat("long ", 1e5), 100); got.width > 100 || !strings.HasSuffix(got.text, "…") {
		t.Errorf("got %+v", got)
	}
	tenLetters := typeStyle.fit("0123456789", 1e3).width
	for text, want := range map[string][]string{
		"one two three four":            {"one two", "three four"},
		"one\n\ntwo":                    {"one", "two"},
		"0123456789abc":                 {"0123456789", "abc"},
		"a\nb\nand then a lot too much": {"a", "b", "and then …"},
		" \n":                           nil,
	} {
		var got []string
		lines, _ := typeStyle.wrap(text, tenLetters, 3)
		for _, line := range lines {
			got = append(got, line.text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q wraps to %q, want %q", text, got, want)
		}
	}
}

func TestACalloutKeepsClearOfOtherNodes(t *testing.T) {
	nodes := []Node{{ID: "wrong", State: Problem, Message: strings.Repeat("word ", 20), Fixes: []string{"Mend"}}}
	// Each neighbour takes the place that the callout had.
	for range 5 {
		s := NewScene(slices.Clone(nodes), nil)
		c := s.callout(0)
		if hidden := s.Touching(c.place); len(hidden) > 0 {
			t.Fatalf("among %d nodes the callout covers %v", len(nodes), hidden)
		}
		if hit := s.Hit(c.buttons[0].place.Centre(), 1); hit.Part != FixButton {
			t.Errorf("among %d nodes its button is hit as %v", len(nodes), hit)
		}
		at := c.place.Min
		if at.X >= 0 {
			at.X = c.place.Max.X - nodeWidth
		}
		if at.Y > 0 {
			at.Y = c.place.Max.Y - 8
		}
		nodes = append(nodes, Node{ID: strings.Repeat("n", len(nodes)), Pos: at})
	}
}

func TestFramingAndRevealingKeepClearOfTheBanner(t *testing.T) {
	screen := Point{600, 300}
	s := NewScene([]Node{{ID: "top"}, {ID: "bottom", Pos: Point{0, 400}}}, nil).Decorated(Decor{Banner: "The NaN starts here"})
	top, _ := s.Place("top")
	under := Viewport{Origin: Point{-220, -5}, Zoom: 1}
	if !s.underBanner(top, under, screen) {
		t.Fatal("the banner is not at the top")
	}
	for _, view := range []Viewport{s.Frame(screen), s.Reveal(top, under, screen)} {
		if s.underBanner(top, view, screen) {
			t.Errorf("in %v the banner covers a node", view)
		}
	}
}
