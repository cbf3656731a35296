package proto

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	protobuf "google.golang.org/protobuf/proto"

	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
)

// randomGraph has fields on both sides of the size from which the library is not used.
func randomGraph(random *rand.Rand, nesting int) *onnxpb.GraphProto {
	size := func() int { return random.IntN([]int{4, large / 2, 2 * large}[random.IntN(3)]) }
	weight := func() *onnxpb.TensorProto {
		t := &onnxpb.TensorProto{
			Name: new(strings.Repeat("w", random.IntN(8))), DataType: new(int32(Float64)), RawData: make([]byte, 8*size()),
		}
		for i := range t.RawData {
			t.RawData[i] = byte(random.Uint32())
		}
		return t
	}
	g := &onnxpb.GraphProto{DocString: new(strings.Repeat("d", size()))}
	g.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 900, protowire.BytesType), make([]byte, size())))
	for range random.IntN(4) {
		a := &onnxpb.AttributeProto{T: weight(), Ints: make([]int64, size()), S: make([]byte, size())}
		if nesting > 0 {
			a.G = randomGraph(random, nesting-1)
		}
		g.Node = append(g.Node, &onnxpb.NodeProto{Input: make([]string, size()), Attribute: []*onnxpb.AttributeProto{a}})
		g.Initializer = append(g.Initializer, weight(), weight())
	}
	return g
}

func TestReadingAndWritingAgreeWithTheLibrary(t *testing.T) {
	for seed := range uint64(40) {
		want := &onnxpb.ModelProto{IrVersion: new(int64(9)), Graph: randomGraph(rand.New(rand.NewPCG(seed, 1)), 2)}
		encoded, err := protobuf.Marshal(want)
		var written bytes.Buffer
		if err != nil || Write(t.Context(), &written, want) != nil || !bytes.Equal(written.Bytes(), encoded) {
			t.Fatalf("seed %d is written differently: %v", seed, err)
		}
		got := new(onnxpb.ModelProto)
		if err := unmarshal(t.Context(), encoded, got.ProtoReflect(), 0); err != nil || !protobuf.Equal(got, want) {
			t.Fatalf("seed %d is read differently: %v", seed, err)
		}
	}
}

func TestTypedElementsAreReadAsRawOnes(t *testing.T) {
	for _, count := range []int{3, 2 * large} {
		for _, element := range []Element{Float32, Float64, Int8, Int32, Int64, Uint32} {
			message := &onnxpb.TensorProto{Dims: []int64{int64(count)}, DataType: new(int32(element))}
			number := func(i int) int { return i%200 - 100*int(min(Uint32-element, 1)) }
			for i := range count {
				switch x := number(i); element {
				case Float32:
					message.FloatData = append(message.FloatData, float32(x))
				case Float64:
					message.DoubleData = append(message.DoubleData, float64(x))
				case Int64:
					message.Int64Data = append(message.Int64Data, int64(x))
				case Uint32:
					message.Uint64Data = append(message.Uint64Data, uint64(x))
				default:
					message.Int32Data = append(message.Int32Data, int32(x))
				}
			}
			encoded, _ := protobuf.Marshal(message)
			read, err := ReadTensor(t.Context(), encoded)
			if err != nil {
				t.Fatal(err)
			}
			got, err := read.Load(Home{})
			for i := range count {
				if err != nil || got.Float(i) != float64(number(i)) {
					t.Fatalf("element %d of %d of %v is wrong: %v, %v", i, count, element, got, err)
				}
			}
		}
	}
}
