package proto

import (
	"cmp"
	"context"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	protobuf "google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Write encodes a message without copying its weights.
func Write(ctx context.Context, w io.Writer, message protobuf.Message) error {
	e := &encoder{ctx: ctx, w: w}
	e.message(message.ProtoReflect())
	e.flush(nil)
	return e.err
}

// encoder keeps the first error, after which it writes nothing.
type encoder struct {
	ctx    context.Context
	w      io.Writer
	buffer []byte
	err    error
}

func (e *encoder) flush(more []byte) {
	for _, part := range [][]byte{e.buffer, more} {
		if e.err = cmp.Or(e.err, e.ctx.Err()); e.err == nil {
			_, e.err = e.w.Write(part)
		}
	}
	e.buffer = e.buffer[:0]
}

func (e *encoder) marshal(m protoreflect.Message) {
	var err error
	e.buffer, err = protobuf.MarshalOptions{}.MarshalAppend(e.buffer, m.Interface())
	e.err = cmp.Or(e.err, err)
}

func (e *encoder) start(field protoreflect.FieldDescriptor, size int) {
	e.buffer = protowire.AppendVarint(protowire.AppendTag(e.buffer, field.Number(), protowire.BytesType), uint64(size))
}

func (e *encoder) message(m protoreflect.Message) {
	var fields []protoreflect.FieldDescriptor
	for field := range m.Range {
		fields = append(fields, field)
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) })
	for _, field := range fields {
		switch value := m.Get(field); {
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				e.child(field, value.List().Get(i).Message())
			}
		case field.Message() != nil:
			e.child(field, value.Message())
		case field.Kind() == protoreflect.BytesKind && !field.IsList():
			e.start(field, len(value.Bytes()))
			e.flush(value.Bytes())
		default:
			alone := m.New()
			alone.Set(field, value)
			e.marshal(alone)
		}
	}
	e.buffer = append(e.buffer, m.GetUnknown()...)
}

func (e *encoder) child(field protoreflect.FieldDescriptor, m protoreflect.Message) {
	size := protobuf.Size(m.Interface())
	if e.start(field, size); size < large {
		e.marshal(m)
	} else {
		e.message(m)
	}
}
