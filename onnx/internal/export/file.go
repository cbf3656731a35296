package export

import (
	"crypto/sha256"
	"fmt"
	"math"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/atomicfile"
)

// LargestFile is the most bytes that a protocol buffer can have.
const LargestFile = math.MaxInt32

// Write saves the model. If that would take more than largest bytes, its tensors go into a
// second file beside path, whose name Write returns. That file is named by its content and written
// first, so that replacing the model commits both.
func (m *Model) Write(path string, largest int) (external string, err error) {
	encoded := new(encoder).model(m)
	if encoded.size() <= largest {
		return "", atomicfile.Write(path, encoded.write)
	}
	trial, hash := &encoder{location: "unnamed"}, sha256.New()
	trial.model(m)
	if err := trial.external.write(hash); err != nil {
		return "", err
	}
	folder, name := filepath.Split(path)
	e := &encoder{location: fmt.Sprintf("%s.%x.data", name, hash.Sum(nil)[:6])}
	if encoded = e.model(m); encoded.size() > largest {
		return "", fmt.Errorf("%s: the graph is too large for an ONNX file, even without its weights", path)
	}
	if err := atomicfile.WriteCompanion(folder+e.location, e.external.write); err != nil {
		return "", err
	}
	return e.location, atomicfile.Write(path, encoded.write)
}
