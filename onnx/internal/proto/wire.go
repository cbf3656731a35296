// Package proto reads the messages of onnx.proto that importing needs.
//
// It allocates only in proportion to the bytes that it has read, and limits how
// deeply graphs nest. Tensors keep slices of the input, which the caller gives up.
package proto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
)

// The ways in which bytes fail to be a message.
var (
	ErrCutOff    = errors.New("the data ends too soon")
	ErrMalformed = errors.New("the data is not well formed")
)

// bytesPerField is about the most that a field takes once it is read, apart from its text or numbers.
const bytesPerField = 256

// decoder keeps the first fault, after which it reads nothing.
type decoder struct {
	ctx          context.Context
	depth, nodes int
	err          error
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

// spend fails unless there is memory for so many bytes more.
func (d *decoder) spend(bytes int) bool {
	if err := memory.Spend(int64(bytes)); err != nil {
		d.fail(fmt.Errorf("reading the model %w", err))
	}
	return d.err == nil
}

// countNodes fails, before any is read, if a message's nodes in the field of that number pass the limit.
func (d *decoder) countNodes(data []byte, number protowire.Number) {
	for len(data) > 0 && d.err == nil {
		found, _, length := protowire.ConsumeField(data)
		if length < 0 {
			return // reading the message says what is wrong
		}
		if data = data[length:]; found == number {
			if d.nodes++; d.nodes > limits.Nodes {
				d.fail(limits.ErrNodes)
			}
		}
	}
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
		if data = data[n+length:]; read[number] != nil && d.spend(bytesPerField) {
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

// repeated visits the numbers in a field of the given kind, packed or not. visit appends
// at most width entries to the slice at into, which grows just once for a packed field.
func repeated[T any](d *decoder, kind protowire.Type, into *[]T, width int, visit func(uint64)) func(field) {
	return func(f field) {
		count := width * packedCount(kind, f.bytes)
		if !d.spend(count * int(unsafe.Sizeof((*into)[0]))) {
			return
		}
		*into = slices.Grow(*into, count)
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

func packedCount(kind protowire.Type, data []byte) (count int) {
	if kind == protowire.Fixed32Type {
		return len(data) / 4
	}
	for _, b := range data {
		if b < 0x80 {
			count++
		}
	}
	return count
}

func (d *decoder) ints(into *[]int) func(field) {
	return repeated(d, protowire.VarintType, into, 1, func(n uint64) { *into = append(*into, int(n)) })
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
