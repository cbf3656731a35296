package render

import (
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

var (
	titleStyle     = style{bold, 12.5}
	longTitleStyle = style{bold, 10.5} // tried before a title is elided
	noteStyle      = style{regular, 10.5}
	typeStyle      = style{mono, 10.5}
	longTypeStyle  = style{mono, 9} // tried before a type is elided
	tagStyle       = style{regular, 9.5}
	pauseStyle     = style{regular, 11.5}
)

const (
	labelGap     = 7
	previewCells = 16
	previewCell  = 5
)

// share fits two texts side by side. When they are too long, the first keeps
// at least the given part of the room if it needs it.
func share(first style, firstText string, second style, secondText string, room, part float64) (a, b label) {
	if firstText == "" || secondText == "" {
		return first.fit(firstText, room), second.fit(secondText, room)
	}
	room -= labelGap
	a = first.fit(firstText, max(room*part, room-second.fit(secondText, room).width))
	return a, second.fit(secondText, room-a.width)
}

// drawHeader returns the op if the title left no room for it.
func (f *frame) drawHeader(n *Node, box Rect) (displaced string) {
	y := box.Min.Y + headerMiddle
	f.roundRect(f.toPixels(sized(Point{box.Min.X + 8, y - 7}, 3.5, 14)), f.pixels, f.accent(n))
	left, right := box.Min.X+17, box.Max.X-9
	if n.HasBody {
		f.mark(arrowhead, f.toPixel(Point{right - 4, y}), 3.4*f.pixels, f.quiet(n, f.colors.Muted))
		right -= 11
	}
	note := n.Op
	if note == n.Title {
		note = ""
	}
	title, op := share(titleStyle, n.Title, noteStyle, note, right-left, 1)
	if title.text != n.Title {
		title = longTitleStyle.fitName(n.Title, right-left)
	}
	if op.text != note {
		op, displaced = label{style: noteStyle}, note
	}
	f.write(title, Point{left, y}, f.tint(n, f.colors.Text))
	// The op shares the title's baseline.
	drop := (titleStyle.size - noteStyle.size) * capHeight / 2
	f.write(op, Point{right - op.width, y + drop}, f.quiet(n, f.colors.Muted))
	return displaced
}

// drawLargeTitle stands in for all of a node's text when it is seen from afar.
func (f *frame) drawLargeTitle(n *Node, box Rect) {
	f.roundRect(f.toPixels(sized(box.Min.Add(Point{12, 11}), nodeWidth-24, 7)), 3*f.pixels, f.accent(n))
	text := n.Title
	if text == "" {
		text = n.Op
	}
	const room = nodeWidth - 12
	large := style{regular, max(7/f.view.Zoom, 21)}
	lines := []string{text}
	if start, _ := large.suffix(text, room); start > 0 {
		// Two lines, broken after a separator if the rest then fits.
		rest := text[start-1 : len(text)-1]
		if cut := strings.IndexByte(rest, '/'); cut >= 0 {
			start += cut
		} else if cut := strings.IndexAny(rest, "._ "); cut >= 0 {
			start += cut
		} else {
			start, _ = large.suffix(text, max(room/2, min(room, large.fit(text, 2*room).width/2)))
		}
		lines = []string{text[:start], text[start:]}
	}
	for i, line := range lines {
		title := large.fitName(line, room)
		down := 8 + large.size*(float64(i)-float64(len(lines)-1)/2)
		f.write(title, box.Centre().Add(Point{-title.width / 2, down}), f.tint(n, f.colors.Text))
	}
}

// drawPortLabels writes each row: the input's name on the left, and the
// output's name and type on the right. The type has first call on the room.
func (f *frame) drawPortLabels(n *Node, box Rect) {
	muted := f.quiet(n, f.colors.Muted)
	for row := range max(len(n.Inputs), len(n.Outputs)) {
		y := inputPos(box, row).Y
		if y < f.window.Min.Y-portPitch || y > f.window.Max.Y+portPitch {
			continue
		}
		var in Input
		var out Output
		if row < len(n.Inputs) && (len(n.Inputs) > 1 || n.Inputs[row].Held) {
			in = n.Inputs[row]
		}
		if row < len(n.Outputs) {
			out = n.Outputs[row]
		}
		left, right := box.Min.X+textInset-1, box.Max.X-textInset
		part := 0.78
		if in.Name != "" && out.Name != "" {
			part = 0.55
		}
		kind, _ := share(typeStyle, out.Type, noteStyle, in.Name+out.Name, right-left, part)
		if kind.text != out.Type {
			kind, _ = share(longTypeStyle, out.Type, noteStyle, in.Name+out.Name, right-left, part)
		}
		c := f.tint(n, f.colors.Text)
		if out.Type == "?" && n.State != Blocked {
			c = f.colors.Problem
		}
		f.write(kind, Point{right - kind.width, y}, c)
		if kind.width > 0 {
			right -= kind.width + labelGap
		}
		inName, outName := share(noteStyle, in.Name, noteStyle, out.Name, right-left, 0.5)
		f.write(outName, Point{right - outName.width, y}, muted)
		if c = muted; in.Wrong {
			c = f.colors.Problem
		}
		f.write(inName, Point{left, y}, c)
	}
}

func numberField(box Rect) Rect {
	return sized(Point{box.Min.X + textInset - 1, box.Max.Y - footerMiddle - 9}, 84, 18)
}

// drawNumber draws a scalar in a field, between the arrows that say that it can be dragged.
func (f *frame) drawNumber(n *Node, box Rect) {
	field, value, arrows := numberField(box), n.Number.Value, f.colors.Border
	if f.Scrub != nil && f.Scrub.Node == n.ID {
		value, arrows = f.Scrub.Value, f.colors.Accent
	} else if f.Hover == (Hit{NumberField, Port{Node: n.ID}}) {
		arrows = f.colors.Accent
	}
	f.roundRect(f.toPixels(field), 4*f.pixels, f.tint(n, f.colors.Field))
	middle := field.Centre()
	f.mark(turned(-1, 0), f.toPixel(Point{field.Min.X + 7, middle.Y}), 2.6*f.pixels, arrows)
	f.mark(arrowhead, f.toPixel(Point{field.Max.X - 7, middle.Y}), 2.6*f.pixels, arrows)
	text := humanize.Number(value)
	if n.Number.Whole && math.Abs(value) < 1e8 {
		text = strconv.Itoa(int(value))
	}
	digits := typeStyle.fit(text, field.size().X-18)
	f.write(digits, Point{middle.X - digits.width/2, middle.Y}, f.tint(n, f.colors.Text))
}

// drawFooter draws the value, the time, and in what room they leave, the op that the header displaced.
func (f *frame) drawFooter(n *Node, box Rect, op string) {
	left, right, y := box.Min.X+textInset-1, box.Max.X-9, box.Max.Y-footerMiddle
	switch {
	case n.Number != nil:
		f.drawNumber(n, box)
		left = numberField(box).Max.X
	case len(n.Preview) == 1 || n.Text != "":
		left += f.drawScalar(n, Point{left, y})
	default:
		left += f.drawPreview(n, Point{left, y})
	}
	time := typeStyle.fit(n.Time, right-left-4)
	f.write(time, Point{right - time.width, y}, f.quiet(n, f.colors.Time))
	if time.width > 0 {
		right -= time.width + labelGap
	}
	if note := noteStyle.fit(op, right-left-4); note.text == op || note.width > 30 {
		f.write(note, Point{right - note.width, y}, f.quiet(n, f.colors.Muted))
	}
}

// drawScalar writes a value of one element, of which a colour could only give the sign. It returns the width taken.
func (f *frame) drawScalar(n *Node, at Point) float64 {
	c := f.colors.Text
	if n.Text == "" && (math.IsNaN(n.Preview[0]) || math.IsInf(n.Preview[0], 0)) {
		c = f.colors.Heat(n.Preview[0], 0)
	}
	digits := typeStyle.fit(n.scalarText(), previewCells*previewCell)
	f.write(digits, at, f.valueTint(n, c))
	return digits.width
}

func (n *Node) scalarText() string {
	switch {
	case n.Text != "":
		return n.Text
	case len(n.Outputs) > 0 && strings.HasPrefix(n.Outputs[0].Type, "bool"):
		return strconv.FormatBool(n.Preview[0] != 0)
	}
	return humanize.Number(n.Preview[0])
}

// drawPreview draws a strip of coloured cells, and returns its width.
func (f *frame) drawPreview(n *Node, at Point) float64 {
	const height, widestCell = 12, 12
	values, limit := n.Preview[:min(len(n.Preview), previewCells)], 0.0
	for _, v := range values {
		if size := math.Abs(v); size > limit && !math.IsInf(v, 0) {
			limit = size
		}
	}
	width := float64(min(previewCells*previewCell, widestCell*len(values)))
	strip := f.toPixels(sized(at.Sub(Point{Y: height / 2}), width, height))
	for i, v := range values {
		c := f.valueTint(n, f.colors.Heat(v, limit))
		f.fill(strip.Min.X+strip.Dx()*i/len(values), strip.Min.Y, strip.Min.X+strip.Dx()*(i+1)/len(values), strip.Max.Y, inkOf(c))
	}
	return width
}

// valueTint is tint for a node's value, which also fades once it is stale.
func (f *frame) valueTint(n *Node, c color.NRGBA) color.NRGBA {
	if c = f.tint(n, c); n.Stale {
		return theme.Mix(c, f.colors.Card, 0.55)
	}
	return c
}

// drawTags draws the words above a node, and those that sit on its lower edge.
func (f *frame) drawTags(n *Node, box Rect) {
	if n.Paused {
		f.mark(arrowhead, f.toPixel(box.Min.Add(Point{14, -13})), 4*f.pixels, f.colors.Paused)
		f.write(pauseStyle.fit("paused before this node", nodeWidth), box.Min.Add(Point{24, -13}), f.colors.Paused)
	}
	right := box.Max.X - 10
	tag := func(text string, c color.NRGBA) {
		word := tagStyle.fit(text, nodeWidth)
		pill := sized(Point{right - word.width - 12, box.Max.Y - 7}, word.width+12, 14)
		f.roundRect(f.toPixels(pill), 7*f.pixels, theme.Mix(f.colors.Canvas, c, 0.14))
		f.outline(f.toPixels(pill), 7*f.pixels, f.thickness(1), 0, theme.Mix(f.colors.Canvas, c, 0.5))
		f.write(word, Point{pill.Min.X + 6, box.Max.Y - 0.5}, c)
		right = pill.Min.X - 4
	}
	if n.HasNaN {
		tag("NaN", f.colors.NaN)
	}
	if n.HasInf {
		tag("Inf", f.colors.Inf)
	}
	if n.Badge != "" {
		tag(n.Badge, f.tint(n, f.colors.Text))
	}
	if n.Watched {
		tag("watch", f.tint(n, f.colors.Paused))
	}
	if n.Frozen {
		tag("frozen", f.tint(n, f.colors.Family("Network")))
	}
	if n.IsOutput {
		tag("output", f.tint(n, f.colors.Accent))
	}
	if n.Stale {
		tag("stale", f.colors.Muted)
	}
}
