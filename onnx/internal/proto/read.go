// Package proto reads and writes ONNX files, and shows their messages in the form that importing needs.
//
// The protobuf library would copy every weight, and allocate whatever a file asks for. So this package walks the
// few large messages itself and hands the library the rest. Tensors keep slices of the input, which the caller gives up.
package proto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
	protobuf "google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
)

// The ways in which bytes fail to be a message.
var (
	ErrCutOff    = errors.New("the data ends too soon")
	ErrMalformed = errors.New("the data is not well formed")
	errNesting   = fmt.Errorf("its graphs are nested more than %d deep, which is the limit", limits.ModelNesting)
)

// large is the size in bytes from which a field is not left to the library. It is
// low enough for biases to stay in a mapped file too, which spares an autosave writing them.
const large = 512

// unmarshal reads data into m, which lies depth messages deep.
func unmarshal(ctx context.Context, data []byte, m protoreflect.Message, depth int) error {
	const messagesPerGraph = 3 // the graph, a node and an attribute
	if depth > messagesPerGraph*(limits.ModelNesting+1) {
		return errNesting
	}
	if err := checkFields(data, m.Descriptor().Fields()); err != nil {
		return err
	}
	for start, end := 0, 0; end < len(data); {
		_, _, length := protowire.ConsumeField(data[end:])
		var err error
		if end += length; length >= large {
			if err = merge(ctx, data[start:end-length], m, smallGrowth); err == nil {
				err = unmarshalField(ctx, data[:end], length, m, depth)
			}
			start = end
		} else if end-start >= large || end == len(data) {
			err, start = merge(ctx, data[start:end], m, smallGrowth), end
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFields fails, before anything is allocated for them, if a message's fields are broken or hold too many nodes.
func checkFields(data []byte, fields protoreflect.FieldDescriptors) error {
	nodeField := fields.ByName("node")
	for nodes := 0; len(data) > 0; {
		number, kind, length := protowire.ConsumeField(data)
		switch {
		case errors.Is(protowire.ParseError(length), io.ErrUnexpectedEOF):
			return ErrCutOff
		case length < 0 || kind == protowire.StartGroupType:
			return ErrMalformed
		case nodeField != nil && number == nodeField.Number():
			if nodes++; nodes > limits.Nodes {
				return limits.ErrNodes
			}
		}
		data = data[length:]
	}
	return nil
}

// unmarshalField reads the large field that is the last length bytes of data.
func unmarshalField(ctx context.Context, data []byte, length int, m protoreflect.Message, depth int) error {
	whole := data[len(data)-length:]
	number, _, tag := protowire.ConsumeTag(whole)
	contents, _ := protowire.ConsumeBytes(whole[tag:])
	t, isTensor := m.Interface().(*onnxpb.TensorProto)
	switch field := m.Descriptor().Fields().ByNumber(number); {
	case field == nil:
	case field.Message() != nil && field.IsList():
		return unmarshal(ctx, contents, m.Mutable(field).List().AppendMutable().Message(), depth+1)
	case field.Message() != nil:
		return unmarshal(ctx, contents, m.Mutable(field).Message(), depth+1)
	case isTensor && slices.Contains([]protoreflect.Name{"raw_data", "float_data", "double_data"}, field.Name()):
		// Packed floats have the same bytes as raw ones.
		if makeRaw(t); t.RawData == nil {
			t.RawData = aligned(data, len(contents), Element(t.GetDataType()).size())
		} else {
			t.RawData = append(t.RawData, contents...)
		}
		return nil
	}
	err := merge(ctx, whole, m, packedGrowth)
	if isTensor {
		makeRaw(t)
	}
	return err
}

// aligned returns the last length bytes of data, which it moves back over some that have been read, so that a tensor can share them.
// It shares those of a mapped file wherever they lie.
func aligned(data []byte, length, size int) []byte {
	start := len(data) - length
	excess := int(uintptr(unsafe.Pointer(&data[start])) % uintptr(max(size, 1)))
	if excess > 0 && excess <= start && mapped.Of(data) == nil {
		copy(data[start-excess:], data[start:])
		start -= excess
	}
	return data[start : start+length : start+length]
}

// These are about the most bytes of memory that one byte takes once it is read: of small fields, and of packed numbers.
const smallGrowth, packedGrowth = 256, 8

func merge(ctx context.Context, fields []byte, m protoreflect.Message, growth int) error {
	if err := memory.Spend(int64(growth) * int64(len(fields))); err != nil {
		return fmt.Errorf("reading the model %w", err)
	}
	if (protobuf.UnmarshalOptions{Merge: true}).Unmarshal(fields, m.Interface()) != nil {
		return ErrMalformed
	}
	return ctx.Err()
}
