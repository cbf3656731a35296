// Package proto reads the messages of onnx.proto that importing needs.
//
// It allocates only in proportion to the bytes that it has read, and limits how
// deeply graphs nest. Tensors keep slices of the input, which the caller gives up.
package proto

import (
	"context"
	"errors"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The ways in which bytes fail to be a message.
var (
	ErrCutOff    = errors.New("the data ends too soon")
	ErrMalformed = errors.New("the data is not well formed")
)

// deepestGraph is how many graphs may lie inside one another.
const deepestGraph = 32

// decoder keeps the first fault, after which it reads nothing.
type decoder struct {
	ctx   context.Context
	depth int
	err   error
}

// field is one field of a message: a number, or the bytes of a length-delimited one.
type field struct {
	kind   protowire.Type
	number uint64
	bytes  []byte
}

// readers says what to do with each field of a message, by its number. Other fields are skipped.
type readers map[protowire.Number]func(field)

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// consumed checks a length from protowire, which is negative for a fault.
func (d *decoder) consumed(n int) bool {
	switch {
	case n >= 0:
	case errors.Is(protowire.ParseError(n), io.ErrUnexpectedEOF):
		d.fail(ErrCutOff)
	default:
		d.fail(ErrMalformed)
	}
	return n >= 0
}

func (d *decoder) message(data []byte, read readers) {
	for d.fail(d.ctx.Err()); len(data) > 0 && d.err == nil; {
		number, kind, n := protowire.ConsumeTag(data)
		if !d.consumed(n) {
			return
		}
		if kind == protowire.StartGroupType || kind == protowire.EndGroupType || kind > protowire.Fixed32Type {
			d.fail(ErrMalformed)
			return
		}
		f, length := consume(kind, data[n:])
		if !d.consumed(length) {
			return
		}
		if data = data[n+length:]; read[number] != nil {
			read[number](f)
		}
	}
}

func consume(kind protowire.Type, data []byte) (f field, n int) {
	switch f.kind = kind; kind {
	case protowire.VarintType:
		f.number, n = protowire.ConsumeVarint(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, n = protowire.ConsumeFixed32(data)
		f.number = uint64(bits)
	case protowire.Fixed64Type:
		f.number, n = protowire.ConsumeFixed64(data)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(data)
	}
	return f, n
}

// repeated visits the numbers in a field of the given kind, packed or not.
func (d *decoder) repeated(kind protowire.Type, visit func(uint64)) func(field) {
	return func(f field) {
		if f.kind == kind {
			visit(f.number)
		}
		for data := f.bytes; len(data) > 0; {
			entry, n := consume(kind, data)
			if !d.consumed(n) {
				return
			}
			visit(entry.number)
			data = data[n:]
		}
	}
}

func (d *decoder) ints(into *[]int) func(field) {
	return d.repeated(protowire.VarintType, func(n uint64) { *into = append(*into, int(n)) })
}

// pair reads a key and a value into a map.
func (d *decoder) pair(into *map[string]string) func(field) {
	return func(f field) {
		var key, value string
		d.message(f.bytes, readers{1: text(&key), 2: text(&value)})
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[key] = value
	}
}

func text(into *string) func(field) { return func(f field) { *into = string(f.bytes) } }

func texts(into *[]string) func(field) {
	return func(f field) { *into = append(*into, string(f.bytes)) }
}

func whole[T ~int](into *T) func(field) { return func(f field) { *into = T(f.number) } }

func list[T any](into *[]T, read func([]byte) T) func(field) {
	return func(f field) { *into = append(*into, read(f.bytes)) }
}

func float(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
