package api

import (
	"context"
	"math"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// ValueID is the address of one output of a node.
type ValueID struct {
	Node   model.NodeID
	Output int
}

// ValueOf returns the address of a target.
func ValueOf(target model.Target) ValueID { return ValueID{target.Entry.ID(), target.Output} }

// OutputsOf returns the address of each output of a valid node.
func OutputsOf(e *model.Entry) (values []ValueID) {
	for i := range e.Op.Outputs() {
		values = append(values, ValueID{e.ID(), i})
	}
	return values
}

// Tensor is some elements. Numbers are Bytes, in the order of tensor.FromBytes.
// Strings are Texts, since their bytes mean nothing in another process.
type Tensor struct {
	DType tensor.DType
	Shape tensor.Shape
	Bytes []byte
	Texts []string
}

// Pack returns a tensor as plain data, which may share its memory.
func Pack(t *tensor.Tensor) Tensor {
	if t.DType() != tensor.String {
		return Tensor{DType: t.DType(), Shape: t.Shape(), Bytes: t.Bytes()}
	}
	texts := make([]string, t.Len())
	for i := range texts {
		texts[i] = t.Text(i)
	}
	return Tensor{DType: tensor.String, Shape: t.Shape(), Texts: texts}
}

// Pick returns an empty vector of a tensor's type, to Append its elements to.
func Pick(from *tensor.Tensor) Tensor { return Tensor{DType: from.DType(), Shape: tensor.Shape{0}} }

// Append adds the elements of from that lie at the offsets from start up to stop.
func (t *Tensor) Append(from *tensor.Tensor, start, stop int) {
	if t.Shape[0] += stop - start; t.DType != tensor.String {
		t.Bytes = append(t.Bytes, from.Bytes()[start*t.DType.Size():stop*t.DType.Size()]...)
		return
	}
	for i := start; i < stop; i++ {
		t.Texts = append(t.Texts, from.Text(i))
	}
}

// Unpack undoes Pack.
func (t Tensor) Unpack() (*tensor.Tensor, error) {
	if t.DType == tensor.String {
		return tensor.Strings(t.Texts, t.Shape...)
	}
	return tensor.FromBytes(t.DType, t.Bytes, t.Shape...)
}

// Query asks for any of several views of a value at once. One that asks for none still learns the type and the shape.
type Query struct {
	// Revision is that of the Stop at which the value is wanted, or 0 for the present. Another than the present may give ErrMovedOn.
	Revision int
	// Summary asks for that of the whole value. So does StatisticsUpTo, if the value has no more elements than that.
	Summary        bool
	StatisticsUpTo int
	// Losses asks what the value's type did to its node's result. Only a run can say, and it may have to compute the node again.
	Losses bool
	// Dequantized makes the whole query one about the numbers that a quantised value stands for, as float64.
	Dequantized bool

	// Slice has a span for each axis, or none for the whole value. All that follows is about the slice, whose
	// elements have positions, counted in row-major order.
	Slice []Span
	// Runs asks for the elements at some positions. What lies beyond the end is left out.
	Runs []Run
	// Shrink asks for pictures, if it has a Target.
	Shrink Shrink
	// Stretches asks for an Envelope of so many, which is no more than there are elements.
	Stretches int
	// FindFault asks for the first element that is not finite from the position From on, or else before it.
	FindFault bool
	From      int
}

// Answer has the parts that a Query asked for.
type Answer struct {
	DType    tensor.DType
	Shape    tensor.Shape
	Revision int

	Summary    Summary
	Statistics *Statistics
	// Losses is nil if they cannot be known. Scale comes with them, and words how the value is quantised, if it is.
	Losses *Losses
	// Stored takes the place of Losses if the query is Dequantized, and is about the value as it is stored.
	Stored *Limits
	Scale  string
	// Elements has those of all the runs, as a vector.
	Elements Tensor
	Grids    []Grid
	Envelope Envelope
	Fault    Element
}

// Inspector answers queries about one value, wherever that is.
type Inspector interface {
	Inspect(ctx context.Context, query Query) (Answer, error)
}

// RunValue is the Inspector of a value of a run, at one Revision.
type RunValue struct {
	Client   Client
	ID       ValueID
	Revision int
	// Dequantized reads the numbers that the value stands for.
	Dequantized bool
}

// Inspect implements Inspector.
func (v RunValue) Inspect(ctx context.Context, query Query) (Answer, error) {
	query.Revision, query.Dequantized = v.Revision, v.Dequantized
	return v.Client.Inspect(ctx, v.ID, query)
}

// Download reads all of a value, a piece at a time, for writing it out.
func Download(ctx context.Context, from Inspector) (*tensor.Tensor, error) {
	const piece = 1 << 20
	var whole *tensor.Tensor
	for start := 0; whole == nil || start < whole.Len(); start += piece {
		answer, err := from.Inspect(ctx, Query{Runs: []Run{{start, piece}}})
		if err != nil {
			return nil, err
		}
		elements, err := answer.Elements.Unpack()
		if err != nil {
			return nil, err
		}
		if whole == nil {
			whole = tensor.Zeros(answer.DType, answer.Shape...)
		}
		copy(whole.Bytes()[start*whole.DType().Size():], elements.Bytes())
	}
	return whole, nil
}

// Span is what a slice takes from one axis.
type Span struct {
	Start, Step, Count int
	Dropped            bool // taken by a plain index, so not an axis of the slice
}

// Run is some consecutive positions.
type Run struct{ Start, Count int }

// Summary describes a tensor in a few numbers.
type Summary struct {
	// Min, Max and Mean leave NaNs out, and are NaN if nothing is left.
	Min, Max, Mean float64
	NaNs, Infs     int
	// Texts counts the different strings in a tensor of them, which has no numbers.
	Texts int
}

// Sample is a node's value in one pass.
type Sample struct {
	Passes []int64
	// Step is what Seek takes to go to just after it was computed.
	Step int
	Summary
}

// Statistics describes the finite elements of a tensor, and counts the others.
type Statistics struct {
	Finite, NaNs, Infs int
	Min, Max           float64
	// The extremes are also given as text, because a float64 cannot hold every int64.
	MinText, MaxText string
	Mean, Std        float64 // Std is that of the population, as in NumPy
	Histogram        []int   // equal bins from Min to Max
	// Subnormal counts the floats that are too small to have their type's full precision, and
	// AtLowest and AtHighest the elements at the ends of its range.
	Zeros, Subnormal, AtLowest, AtHighest int
	// Texts counts the different strings in a tensor of them, and Longest the characters of the longest. All else is then 0.
	Texts, Longest int
}

// Limit returns the greatest finite magnitude.
func (s *Statistics) Limit() float64 { return max(-s.Min, s.Max) }

// Shrink lays a slice out in Source's rows and columns, and reduces that to Target, which is no larger.
type Shrink struct {
	Source, Target Size
	// Planes, unless it is empty, asks for a picture of each of those planes, in place of one of the whole slice.
	// The slice's last two axes make a plane, and the others count them.
	Planes Run
}

// Size counts the rows and columns of a grid.
type Size struct{ Rows, Cols int }

// Grid is a slice shrunk for the screen. Each cell holds the element that
// outranks the others that it stands for, so nothing is averaged away.
type Grid struct {
	Size
	Cells          []Element
	Values         Range
	HasNaN, HasInf bool
	Source         Size
}

// Element is an element of a slice.
type Element struct {
	Position int // -1 for none
	Value    float64
}

// Range is the extent of some finite values.
type Range struct{ Low, High float64 }

// NoValues is the empty Range.
var NoValues = Range{math.Inf(1), math.Inf(-1)}

// Empty reports whether the range holds no value.
func (r Range) Empty() bool { return r.Low > r.High }

// Include widens the range to hold x.
func (r *Range) Include(x float64) {
	if x < r.Low {
		r.Low = x
	}
	if x > r.High {
		r.High = x
	}
}

// Share returns where x lies in the range, from 0 to 1; the middle if the range is one value.
func (r Range) Share(x float64) float64 {
	switch width := r.High - r.Low; {
	case width <= 0:
		return 0.5
	case math.IsInf(width, 0):
		return (x/2 - r.Low/2) / (r.High/2 - r.Low/2)
	default:
		return (x - r.Low) / width
	}
}

// Stretch is a run of consecutive elements in a plot.
type Stretch struct {
	Values      Range
	First, Last float64 // finite values, unless Values is empty
	Notable     Element // the one that outranks the others
}

// Envelope is a slice's elements in order, shrunk for the screen.
type Envelope struct {
	Stretches []Stretch
	Values    Range
}
