package inspect

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// Elements are read in blocks. A value starts with firstBlocks, and beyond mostBlocks keeps only those on screen.
	blockSize, firstBlocks, mostBlocks = 64, 16, 256
	// pending stands for an element that is on its way.
	pending = "…"
)

// Value is a tensor as the panel sees it: its type, and what has been read of it. It belongs to the UI thread.
type Value struct {
	source api.Inspector
	dtype  tensor.DType
	shape  tensor.Shape
	// background is nil for a source in this process, which answers at once.
	background Background
	// statistics came with the type, if the value is small.
	statistics *api.Statistics
	// blocks has nil for one that has been asked for. missing lists those that are yet to be.
	blocks  map[int]*tensor.Tensor
	missing []int
	// drawn has the blocks that have been looked at since the last drawing of the table began.
	drawn map[int]bool
}

// Background runs work off the UI thread, and then what it returns back on it.
type Background func(work func() (done func()))

// Held returns the Value of a tensor in this process, which must not change while it is shown. For nil it returns nil.
func Held(t *tensor.Tensor) *Value {
	if t == nil {
		return nil
	}
	return newValue(scan.Tensor{Tensor: t}, t.DType(), t.Shape())
}

func newValue(source api.Inspector, dtype tensor.DType, shape tensor.Shape) *Value {
	return &Value{source: source, dtype: dtype, shape: shape, blocks: map[int]*tensor.Tensor{}, drawn: map[int]bool{}}
}

// Fetcher returns a function, to be called off the UI thread, that makes the Value of a source which may be slow to answer.
// That asks in one query for the elements which the panel shows now, so that they do not blink as a run is stepped.
func (p *Panel) Fetcher(background Background) func(context.Context, api.Inspector) (*Value, error) {
	var blocks []int
	for block := range firstBlocks {
		blocks = append(blocks, block)
	}
	if p.value != nil {
		blocks = slices.AppendSeq(blocks, maps.Keys(p.value.drawn))
	}
	slices.Sort(blocks)
	blocks = slices.Compact(blocks)
	return func(ctx context.Context, source api.Inspector) (*Value, error) {
		answer, err := source.Inspect(ctx, api.Query{StatisticsUpTo: smallScan, Runs: runsOf(blocks)})
		if err != nil {
			return nil, err
		}
		v := newValue(source, answer.DType, answer.Shape)
		v.background, v.statistics = background, answer.Statistics
		return v, v.store(blocks, answer)
	}
}

// DType returns the type of the elements.
func (v *Value) DType() tensor.DType { return v.dtype }

// Shape returns that of the whole tensor.
func (v *Value) Shape() tensor.Shape { return v.shape }

// Len counts the elements.
func (v *Value) Len() int { return v.shape.Size() }

// Source returns what answers for the value. It may be used off the UI thread.
func (v *Value) Source() api.Inspector { return v.source }

// or returns old if that has the same source, since it has read more.
func (v *Value) or(old *Value) *Value {
	if v != nil && old != nil && v.source == old.source {
		return old
	}
	return v
}

func runsOf(blocks []int) (runs []api.Run) {
	for _, block := range blocks {
		runs = append(runs, api.Run{Start: block * blockSize, Count: blockSize})
	}
	return runs
}

// store takes in the answer to a query for runsOf the blocks.
func (v *Value) store(blocks []int, answer api.Answer) error {
	elements, err := answer.Elements.Unpack()
	for start := 0; len(blocks) > 0 && err == nil; blocks = blocks[1:] {
		if count := min(v.Len()-blocks[0]*blockSize, blockSize); count > 0 {
			v.blocks[blocks[0]], err = elements.Rows(start, start+count)
			start += count
		}
	}
	return err
}

// block returns the one that holds the element at an offset. If that has yet to be read it returns nil, and readMissing will ask for it.
func (v *Value) block(offset int) *tensor.Tensor {
	number := offset / blockSize
	v.drawn[number] = true
	if block, asked := v.blocks[number]; asked {
		return block
	}
	v.blocks[number], v.missing = nil, append(v.missing, number)
	if v.background == nil {
		v.readMissing(func() {})
	}
	return v.blocks[number]
}

// beginDrawing lets go of blocks that the last drawing did not need. v may be nil.
func (v *Value) beginDrawing() {
	if v == nil {
		return
	}
	if len(v.blocks) > mostBlocks {
		maps.DeleteFunc(v.blocks, func(number int, _ *tensor.Tensor) bool { return !v.drawn[number] })
	}
	clear(v.drawn)
}

// readMissing asks for the elements that a drawing has had to leave out. If they cannot be read, the run has been closed or has
// moved on, and another value is about to be shown.
func (v *Value) readMissing(arrived func()) {
	blocks := v.missing
	if v.missing = nil; len(blocks) > 0 {
		v.ask(api.Query{Runs: runsOf(blocks)}, func(answer api.Answer, err error) {
			if err == nil && v.store(blocks, answer) == nil {
				arrived()
			}
		})
	}
}

// ask is for a query that is quick to answer.
func (v *Value) ask(query api.Query, answered func(api.Answer, error)) {
	if v.background == nil {
		answered(v.source.Inspect(context.Background(), query))
		return
	}
	v.background(func() func() {
		answer, err := v.source.Inspect(context.Background(), query)
		return func() { answered(answer, err) }
	})
}

// float returns the element at an offset, or 0 until that has been read. For a string it is always 0.
func (v *Value) float(offset int) float64 {
	if block := v.block(offset); block != nil && !v.isText() {
		return block.Float(offset % blockSize)
	}
	return 0
}

// text returns the element at an offset exactly and as it is typed, and brief to about three figures.
func (v *Value) text(offset int) string {
	if block := v.block(offset); block != nil {
		return api.ElementText(block, offset%blockSize)
	}
	return pending
}

// shown is text without the quotes around a string, unless that is empty.
func (v *Value) shown(offset int) string {
	text := v.text(offset)
	if v.isText() && text != pending && text != `""` {
		return strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`)
	}
	return text
}

func (v *Value) brief(offset int) string {
	if v.block(offset) == nil {
		return pending
	}
	return brief(v.float(offset))
}
