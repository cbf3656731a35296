package picture

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"

	"golang.org/x/text/width"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// The text is fixed-width, so its length is known without the viewer's fonts.
const (
	letterWidth  = 7.3
	lineHeight   = 18
	headerHeight = 46
	padding      = 12
)

func textWidth(text string) (total float64) {
	for _, c := range text {
		if total += letterWidth; width.LookupRune(c).Kind() == width.EastAsianWide {
			total += letterWidth
		}
	}
	return total
}

func svgText(text string) string { return html.EscapeString(visible(text)) }

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// drawing is SVG elements that fill a rectangle from the origin.
type drawing struct {
	bytes.Buffer
	size layout.Point
}

func (d *drawing) place(part *drawing, at layout.Point) {
	fmt.Fprintf(d, "<g transform=\"translate(%g %g)\">\n%s</g>\n", at.X, at.Y, part)
	d.size = layout.Point{X: max(d.size.X, at.X+part.size.X), Y: max(d.size.Y, at.Y+part.size.Y)}
}

// write adds a line of text whose top is at y.
func (d *drawing) write(y float64, text string, ink color.NRGBA) {
	fmt.Fprintf(d, "<text x=\"%d\" y=\"%g\" fill=\"%s\">%s</text>\n", padding, y+13, hex(ink), svgText(text))
	d.size = layout.Point{X: max(d.size.X, padding+textWidth(text)), Y: y + lineHeight}
}

// SVG writes the graph, arranged from left to right.
func SVG(w io.Writer, checked *model.Checked) error {
	var page drawing
	page.place(drawScope(checked.Top), layout.Point{X: 2 * padding, Y: 2 * padding})
	_, err := fmt.Fprintf(w,
		`<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f"`+
			` font-family="'DejaVu Sans Mono', monospace" font-size="12" stroke="none" xml:space="preserve">
<rect width="100%%" height="100%%" fill="%[3]s"/>
%[4]s</svg>
`, page.size.X+2*padding, page.size.Y+2*padding, hex(theme.Dark.Canvas), &page)
	return err
}

func drawScope(s *model.Scope) *drawing {
	var g layout.Graph
	index := make(map[*model.Entry]int, len(s.Entries))
	boxes := make([]*drawing, len(s.Entries))
	for i, e := range s.Entries {
		index[e], boxes[i] = i, drawNode(e)
		g.Sizes = append(g.Sizes, boxes[i].size)
	}
	for i, e := range s.Entries {
		for _, ref := range diagram.PortsOf(e.Node).Refs {
			if from, here := index[s.Resolve(ref.Node)]; here {
				g.Edges = append(g.Edges, layout.Edge{From: from, To: i})
			}
		}
	}
	d, at := &drawing{}, layout.Layered(g)
	for _, edge := range g.Edges {
		x0, y0 := at[edge.From].X+g.Sizes[edge.From].X, at[edge.From].Y+headerHeight/2
		x1, y1 := at[edge.To].X, at[edge.To].Y+headerHeight/2
		bend := max((x1-x0)/2, layout.ColumnGap/2)
		fmt.Fprintf(d, "<path d=\"M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f\" fill=\"none\" stroke=\"%s\"/>\n", x0, y0, x0+bend, y0, x1-bend,
			y1, x1, y1, hex(theme.Dark.Wire))
	}
	for i, box := range boxes {
		d.place(box, at[i])
	}
	// The picture has a layout of its own, so the notes go underneath.
	for _, note := range diagram.Notes(s.Body) {
		d.place(drawNote(note), layout.Point{Y: d.size.Y + padding})
	}
	return d
}

func drawNote(note render.Note) *drawing {
	colors, inside := theme.Dark, &drawing{size: layout.Point{Y: padding / 2}}
	note.Size.Y = 0
	for _, line := range note.Lines() {
		inside.write(inside.size.Y, line, colors.Text)
	}
	return framed(inside, theme.Mix(colors.Canvas, colors.Paused, 0.11), theme.Mix(colors.Canvas, colors.Paused, 0.4))
}

func drawNode(e *model.Entry) *drawing {
	colors := theme.Dark
	inside, border, fill := &drawing{}, colors.Family(diagram.Outline(e.Node).Family), colors.Card
	inside.write(padding/2, e.Node.ID, colors.Text)
	inside.write(inside.size.Y, caption(e), colors.Muted)
	if e.Cause != nil && !e.Blocked() {
		inside.write(inside.size.Y, e.Cause.Message, colors.Problem)
		border = colors.Problem
	}
	for _, body := range e.Bodies {
		inside.write(inside.size.Y+padding/2, bodyTitle(body), colors.Gradient)
		inside.place(drawScope(body), layout.Point{X: padding, Y: inside.size.Y + padding/2})
		inside.size.Y, fill = inside.size.Y+padding/2, colors.Panel
	}
	return framed(inside, fill, border)
}

func framed(inside *drawing, fill, border color.NRGBA) *drawing {
	box := &drawing{size: layout.Point{X: inside.size.X + padding, Y: inside.size.Y + padding/2}}
	fmt.Fprintf(box, "<rect width=\"%.1f\" height=\"%g\" rx=\"6\" fill=\"%s\" stroke=\"%s\"/>\n%s", box.size.X, box.size.Y,
		hex(fill), hex(border), inside)
	return box
}
