package render

import (
	"fmt"
	"image/color"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

func TestOnlyDrawnNodesAreDecoratedAndOnlyOnce(t *testing.T) {
	nodes, wires := pair()
	for i := range 1000 {
		nodes = append(nodes, Node{ID: fmt.Sprint(i), Pos: Point{3000 + 200*float64(i), 0}})
	}
	var asked []string
	plain := NewScene(nodes, wires)
	s := plain.Decorated(Decor{Node: func(n *Node) { asked, n.Paused = append(asked, n.ID), true }})
	picture(s, 1, Overlay{Minimap: true})
	picture(s, 1, Overlay{Minimap: true})
	if len(asked) != 2 || !s.Node("sink").Paused || plain.Node("sink").Paused {
		t.Errorf("asked about %q", asked)
	}
}

func TestEveryDecorLooksDifferent(t *testing.T) {
	seen := map[string]string{}
	for name, decor := range map[string]Decor{
		"plain": {}, "banner": {Banner: "Live values are off"}, "legend": {Legend: Legend{"time", "0", "1 ms"}},
		"one lit": {Path: map[string]bool{"sink": true}}, "both lit": {Path: map[string]bool{"sink": true, "source": true}},
	} {
		pixels := string(picture(NewScene(pair()).Decorated(decor), 1, Overlay{}).Pix)
		if other, ok := seen[pixels]; ok {
			t.Errorf("%s looks like %s", name, other)
		}
		seen[pixels] = name
	}
	img := picture(NewScene(pair()).Decorated(Decor{Path: map[string]bool{"sink": true}}), 1, Overlay{})
	if color.NRGBA(img.RGBAAt(420, 100)) != theme.Dark.Card || color.NRGBA(img.RGBAAt(120, 105)) == theme.Dark.Card {
		t.Error("the node off the path is not the one that is dimmed")
	}
}

func TestLongNamesKeepTheirEnds(t *testing.T) {
	got := titleStyle.fitName(strings.Repeat("encoder.", 1000)+"linear_17", 134)
	if got.width > 134 || !strings.HasPrefix(got.text, "en") || !strings.HasSuffix(got.text, "linear_17") {
		t.Errorf("got %+v", got)
	}
}

func TestANoteFitsItsText(t *testing.T) {
	text := strings.TrimSpace(strings.Repeat("some words ", 40))
	for _, size := range []Point{{}, {X: 130}} {
		if got := strings.Join(Note{Text: text, Size: size}.Lines(), " "); got != text {
			t.Errorf("at size %v it shows %q", size, got)
		}
	}
}
