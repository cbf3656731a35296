package inspect

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/tensor"
)

// newTestPanel returns a panel in a window, and the queue of its UI thread.
func newTestPanel(t *testing.T) (*Panel, chan func()) {
	t.Helper()
	test.NewTempApp(t).Settings().SetTheme(ui.Theme())
	queue := make(chan func(), 16)
	onUIThread = func(work func()) { queue <- work }
	p := NewPanel("No value yet", Actions{})
	test.NewTempWindow(t, p).Resize(fyne.NewSize(320, 640))
	t.Cleanup(func() {
		p.Clear("")
		onUIThread = fyne.Do
	})
	return p, queue
}

func texts(object fyne.CanvasObject) (found []string) {
	switch object := object.(type) {
	case *canvas.Text:
		return []string{object.Text}
	case fyne.Widget:
		for _, child := range test.WidgetRenderer(object).Objects() {
			found = append(found, texts(child)...)
		}
	}
	return found
}

func expectShown(t *testing.T, p *Panel, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if shown := texts(p); !slices.Contains(shown, want) {
			t.Errorf("%q is not among %q", want, shown)
		}
	}
}

func enterSlice(p *Panel, text string) {
	p.slice.SetText("")
	test.Type(p.slice, text)
	p.slice.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
}

func TestPanelShowsAValueAndItsSlice(t *testing.T) {
	p, _ := newTestPanel(t)
	expectShown(t, p, "No value yet")
	p.SetValue("logits", Held(counting(100, 10)), "cpu", Facts{})
	expectShown(t, p, "logits", "i32[100,10] · 3.9 KiB · cpu", "999")

	enterSlice(p, "[200]")
	expectShown(t, p, "index 200 is outside axis 0, of size 100")
	enterSlice(p, "[5:5]")
	expectShown(t, p, "This slice has no elements")
	enterSlice(p, "[-2:, 7:]")
	test.TapAt(p.table, fyne.NewPos(p.table.body.X+5, p.table.body.Y+5))
	expectShown(t, p, "98", "987", "[98, 7] = 987")

	p.SetValue("logits", Held(tensor.Zeros(tensor.Int32, 100, 10)), "cpu", Facts{})
	expectShown(t, p, "[98, 7] = 0")
	if p.SetValue("other", Held(counting(3)), "cpu", Facts{}); p.slice.Text() != "" || p.sliceProblem != "" {
		t.Errorf("another value kept the slice %q", p.slice.Text())
	}
	p.Clear("Gone")
	expectShown(t, p, "Gone")
}

func TestEveryKindOfTensorDrawsInEveryTabAtEverySize(t *testing.T) {
	p, _ := newTestPanel(t)
	values := []*tensor.Tensor{
		counting(), counting(0), counting(3, 0), counting(1, 1), counting(29), counting(1, 5000), counting(5000, 2),
		counting(2, 3, 4), counting(2, 1, 2, 3, 2, 2), tensor.Zeros(tensor.Bool, 4, 4), tensor.Zeros(tensor.Float32, 9),
		tensor.Vector(math.NaN(), math.NaN()), tensor.Vector(math.Inf(1), -math.MaxFloat64, math.MaxFloat64),
		tensor.Vector(5e-324, 1e-323), tensor.Vector[int64](math.MaxInt64, math.MaxInt64-1),
	}
	for _, dtype := range tensor.DTypes() {
		value := tensor.Must(tensor.Strings([]string{"", "a\tb", "c", "d", "e", "f", "g", "h"}, 2, 2, 2))
		if dtype != tensor.String {
			value = tensor.Must(tensor.New([]float64{0, 1, -1, 0.01, 300, 1e30, -1e30, math.NaN()}, 2, 2, 2)).Cast(dtype)
		}
		values = append(values, value, tensor.Zeros(dtype), tensor.Zeros(dtype, 0))
	}
	for _, size := range []fyne.Size{{}, p.MinSize(), fyne.NewSize(360, 800)} {
		p.Resize(size)
		for _, value := range values {
			for tab := range 4 {
				p.SetValue("x", Held(value), "", Facts{})
				p.tabs.Select(tab)
				_, shown := p.shown()
				shown.Tapped(&fyne.PointEvent{Position: fyne.NewPos(140, 30)})
				if written := strings.Join(texts(p), "|"); size.Width > 0 &&
					strings.Count(written, "…") != strings.Count(written, "Save as…") {
					t.Errorf("%v in tab %d at %v has text cut short: %s", value, tab, size, written)
				}
			}
		}
	}
}

func TestHugeTablesScrollToTheirLastElement(t *testing.T) {
	p, _ := newTestPanel(t)
	value := tensor.Zeros(tensor.Bool, 100_000_000)
	tensor.Data[bool](value)[value.Len()-1] = true
	for _, shape := range [][]int{{-1}, {1, -1}, {10_000, -1}} {
		p.SetValue("huge", Held(tensor.Must(value.Reshape(shape...))), "cpu", Facts{})
		p.table.down.To(math.Inf(1))
		p.table.across.To(math.Inf(1))
		p.table.Refresh()
		if shown := texts(p.table); len(shown) > 200 || !slices.Contains(shown, "true") {
			t.Errorf("shape %v shows %q", shape, shown)
		}
	}
}

func TestLargeScansArriveLaterAndStaleOnesNever(t *testing.T) {
	p, queue := newTestPanel(t)
	p.SetValue("large", Held(counting(smallScan+1)), "cpu", Facts{})
	expectShown(t, p, "…")
	(<-queue)()
	expectShown(t, p, "131072")

	p.SetValue("stale", Held(counting(smallScan+2)), "cpu", Facts{})
	stale := <-queue
	p.SetValue("small", Held(counting(3)), "cpu", Facts{})
	if stale(); p.summary.result.Max != 2 {
		t.Errorf("the maximum shown is %v", p.summary.result.Max)
	}
}

func TestNextGoesRoundTheFaultsAndLeavesASliceWithNone(t *testing.T) {
	p, queue := newTestPanel(t)
	value := tensor.Zeros(tensor.Float32, 1000, 200)
	data := tensor.Data[float32](value)
	data[3*200+7], data[900*200+150] = float32(math.NaN()), float32(math.Inf(-1))
	p.SetValue("x", Held(value), "", Facts{})
	(<-queue)()
	enterSlice(p, "[500:510]")
	for _, want := range [][2]string{{"[3, 7] = NaN", "NaN"}, {"[900, 150] = -Inf", "-Inf"}, {"[3, 7] = NaN", "NaN"}} {
		test.Tap(p.next)
		(<-queue)()
		if expectShown(t, p, want[0]); !slices.Contains(texts(p.table), want[1]) {
			t.Errorf("the table has not scrolled to %s", want[0])
		}
	}
}

func TestImagesShowEachPlaneAndNameTheElementClicked(t *testing.T) {
	p, _ := newTestPanel(t)
	p.SetValue("x", Held(counting(2, 300, 4, 5)), "", Facts{})
	enterSlice(p, "[::-1, 10:]")
	p.tabs.Select(slices.Index(p.titles, imagesTab))
	expectShown(t, p, "1,10", "1,11")
	tile := p.images.tile(1)
	test.TapAt(p.images, fyne.NewPos(tile.X+tile.W-1, tile.Y+1))
	expectShown(t, p, "[1, 11, 0, 4] = 6224")
	p.images.scroll.To(math.Inf(1))
	p.images.Refresh()
	if expectShown(t, p, "0,299"); len(p.images.pictures) > 50 {
		t.Errorf("it drew %d images", len(p.images.pictures))
	}
}

func TestCopyTakesTheSliceExactly(t *testing.T) {
	p, _ := newTestPanel(t)
	var copied string
	p.actions.Copy = func(text string, _ int, err error) { copied = fmt.Sprint(text, err) }
	p.SetValue("x", Held(counting(3, 4)), "", Facts{})
	enterSlice(p, "[1:, ::2]")
	if test.Tap(p.copy); copied != "4\t6\n8\t10<nil>" {
		t.Errorf("it copied %q", copied)
	}
}

// distant counts what is asked of a tensor.
type distant struct {
	scan.Tensor
	queries, bytes int
}

func (d *distant) Inspect(ctx context.Context, query api.Query) (api.Answer, error) {
	answer, err := d.Tensor.Inspect(ctx, query)
	d.queries, d.bytes = d.queries+1, d.bytes+len(answer.Elements.Bytes)
	return answer, err
}

func TestOnlyWhatShowsIsReadFromADistantValue(t *testing.T) {
	p, _ := newTestPanel(t)
	var waiting []func() func()
	settle := func() {
		for ; len(waiting) > 0; waiting = waiting[1:] {
			waiting[0]()()
		}
	}
	show := func() *distant {
		source := &distant{Tensor: scan.Tensor{Tensor: counting(2000, 1000)}}
		value, err := p.Fetcher(func(work func() func()) { waiting = append(waiting, work) })(t.Context(), source)
		testgraph.Must(t, err)
		p.SetValue("x", value, "", Facts{})
		return source
	}
	first := show()
	enterSlice(p, "[1234:, 567:]")
	test.TapAt(p.table, fyne.NewPos(p.table.body.X+5, p.table.body.Y+5))
	expectShown(t, p, "[1234, 567] = …")
	settle()
	if expectShown(t, p, "1999999", "1235567", "[1234, 567] = 1234567"); first.bytes > 32<<10 || p.cell.Text() != "1234567" {
		t.Errorf("it read %d bytes of 8 million, and the field has %s", first.bytes, p.cell.Text())
	}
	// The value of the next step shows the same cells at once, and needs one more query for its statistics.
	next := show()
	expectShown(t, p, "1235567")
	if settle(); next.queries != 2 {
		t.Errorf("the next step took %d queries", next.queries)
	}
	// Each of these cells is in a block of its own, and more of them show than are kept of what does not.
	p.Resize(fyne.NewSize(1400, 1400))
	enterSlice(p, "[:, ::70]")
	if settle(); slices.Contains(texts(p.table), pending) || len(p.value.drawn) <= mostBlocks {
		t.Errorf("of %d blocks it shows %q", len(p.value.drawn), texts(p.table))
	}
	p.tabs.Select(slices.Index(p.titles, heatMapTab))
	expectShown(t, p, "Drawing…")
	settle()
	expectShown(t, p, "2000 × 15 · largest magnitudes shown")
}
