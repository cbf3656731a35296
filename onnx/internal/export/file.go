package export

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"path/filepath"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// largestFile is the most bytes that a protocol buffer can have.
const largestFile = math.MaxInt32

// Write saves the model. If apart is set, or the model is too large for one file, its large tensors go into
// a second file beside path, whose name Write returns. That file is named by its content and written
// first, so that replacing the model commits both.
func (m *Model) Write(ctx context.Context, path string, apart bool) (external string, err error) {
	contents := func(encoded protobuf.Message) func(io.Writer) error {
		return func(w io.Writer) error { return proto.Write(ctx, w, encoded) }
	}
	if !apart {
		if encoded := new(encoder).model(m); protobuf.Size(encoded) <= largestFile {
			return "", atomicfile.Write(path, contents(encoded))
		}
	}
	trial, hash := &encoder{location: "unnamed"}, sha256.New()
	trial.model(m)
	if err := trial.writeExternal(ctx, hash); err != nil {
		return "", err
	}
	folder, name := filepath.Split(path)
	e := &encoder{location: fmt.Sprintf("%s.%x.data", name, hash.Sum(nil)[:6])}
	encoded := e.model(m)
	if protobuf.Size(encoded) > largestFile {
		return "", fmt.Errorf("%s: the graph is too large for an ONNX file, even without its weights", path)
	}
	if e.size > 0 {
		external, err = e.location, atomicfile.WriteCompanion(folder+e.location, func(w io.Writer) error { return e.writeExternal(ctx, w) })
	}
	if err != nil {
		return "", err
	}
	return external, atomicfile.Write(path, contents(encoded))
}

func (e *encoder) writeExternal(ctx context.Context, w io.Writer) error {
	for _, part := range e.external {
		if _, err := w.Write(part); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}
