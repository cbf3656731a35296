package export

import (
	"context"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. It is kept in parts so that weights are never copied.
type message struct {
	parts [][]byte
	tail  []byte
}

func (m *message) size() int {
	size := len(m.tail)
	for _, part := range m.parts {
		size += len(part)
	}
	return size
}

func (m *message) number(field protowire.Number, value int) *message {
	m.tail = protowire.AppendVarint(protowire.AppendTag(m.tail, field, protowire.VarintType), uint64(value))
	return m
}

func (m *message) numbers(field protowire.Number, values []int) *message {
	for _, value := range values {
		m.number(field, value)
	}
	return m
}

func (m *message) float(field protowire.Number, value float32) *message {
	m.tail = protowire.AppendFixed32(protowire.AppendTag(m.tail, field, protowire.Fixed32Type), math.Float32bits(value))
	return m
}

func (m *message) text(field protowire.Number, value string) *message {
	m.tail = protowire.AppendString(protowire.AppendTag(m.tail, field, protowire.BytesType), value)
	return m
}

func (m *message) bytes(field protowire.Number, value []byte) *message {
	return m.child(field, &message{tail: value})
}

func (m *message) child(field protowire.Number, child *message) *message {
	m.tail = protowire.AppendVarint(protowire.AppendTag(m.tail, field, protowire.BytesType), uint64(child.size()))
	for _, part := range child.parts {
		m.add(part)
	}
	m.add(child.tail)
	return m
}

func (m *message) add(part []byte) {
	const worthSharing = 4096
	if len(part) < worthSharing {
		m.tail = append(m.tail, part...)
		return
	}
	m.parts, m.tail = append(m.parts, m.tail, part), nil
}

func (m *message) write(ctx context.Context, w io.Writer) error {
	for _, part := range append(slices.Clip(m.parts), m.tail) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
