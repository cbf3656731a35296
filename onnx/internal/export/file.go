package export

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
)

// largestFile is the most bytes that a protocol buffer can have.
const largestFile = math.MaxInt32

// Write saves the model. If apart is set, or the model is too large for one file, its large tensors go into
// a second file beside path, whose name Write returns. That file is named by its content and written
// first, so that replacing the model commits both.
func (m *Model) Write(ctx context.Context, path string, apart bool) (external string, err error) {
	contents := func(encoded *message) func(io.Writer) error {
		return func(w io.Writer) error { return encoded.write(ctx, w) }
	}
	if !apart {
		if encoded := new(encoder).model(m); encoded.size() <= largestFile {
			return "", atomicfile.Write(path, contents(encoded))
		}
	}
	trial, hash := &encoder{location: "unnamed"}, sha256.New()
	trial.model(m)
	if err := trial.external.write(ctx, hash); err != nil {
		return "", err
	}
	folder, name := filepath.Split(path)
	e := &encoder{location: fmt.Sprintf("%s.%x.data", name, hash.Sum(nil)[:6])}
	encoded := e.model(m)
	if encoded.size() > largestFile {
		return "", fmt.Errorf("%s: the graph is too large for an ONNX file, even without its weights", path)
	}
	if e.external.size() > 0 {
		external, err = e.location, atomicfile.WriteCompanion(folder+e.location, contents(&e.external))
	}
	if err != nil {
		return "", err
	}
	return external, atomicfile.Write(path, contents(encoded))
}
