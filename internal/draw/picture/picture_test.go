package picture

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-graphviz"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

var awkward = map[string]string{
	"x": `"]; evil -> x [label="`, "loop": "<script>&amp;</script>", "v": `back\N\l slash\`,
	"next": strings.Repeat("/a very long scope", 20), "n": "重み é",
}

func awkwardGraph(t *testing.T) *model.Checked {
	t.Helper()
	doc := doctest.Parse(t, `x = weight = 2; loop = while x
		do; v = carry; i = iteration; n = int = 2; go = lt i n; if go; next = mul v x; out next; end; wrong = add loop; out loop`)
	var err error
	for _, id := range []string{"v", "next", "n", "x", "loop"} {
		place := model.Place{{ID: "loop"}}
		if doc.Index(id) >= 0 {
			place = nil
		}
		if doc, err = edit.Rename(doc, place, id, awkward[id]); err != nil {
			t.Fatal(err)
		}
	}
	return doc.Check(model.Options{})
}

// wantEachIDAsText also fails if svg is not well formed.
func wantEachIDAsText(t *testing.T, svg []byte) {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, id := range awkward {
		if !slices.Contains(texts, id) {
			t.Errorf("%q is not among %q", id, texts)
		}
	}
}

func drawn(t *testing.T, draw func(io.Writer, *model.Checked) error, checked *model.Checked) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := draw(&out, checked); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSVGHoldsEachIDAsText(t *testing.T) { wantEachIDAsText(t, drawn(t, SVG, awkwardGraph(t))) }

func TestGraphvizReadsEachIDAsText(t *testing.T) {
	renderer, err := graphviz.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	graph, err := graphviz.ParseBytes(drawn(t, DOT, awkwardGraph(t)))
	if err != nil {
		t.Fatal(err)
	}
	if count, err := graph.NodeNum(); count != 8 || err != nil {
		t.Errorf("Graphviz found %d nodes, %v", count, err)
	}
	var svg bytes.Buffer
	if err := renderer.Render(t.Context(), graph, graphviz.SVG, &svg); err != nil {
		t.Fatal(err)
	}
	wantEachIDAsText(t, svg.Bytes())
}

func TestPNGGrowsWithTheGraph(t *testing.T) {
	width := func(checked *model.Checked) int {
		config, err := png.DecodeConfig(bytes.NewReader(drawn(t, PNG, checked)))
		if err != nil {
			t.Fatal(err)
		}
		return config.Width
	}
	if empty, three := width((&model.Document{}).Check(model.Options{})), width(awkwardGraph(t)); three < empty+2*3*160 {
		t.Errorf("an empty graph is %d wide, and three columns %d", empty, three)
	}
}
