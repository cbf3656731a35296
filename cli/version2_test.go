package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/tensor"
)

func workInVersion2(t *testing.T) {
	fixtures := os.DirFS(repositoryFile(t, "testdata/v2"))
	workIn(t)
	succeed(t, os.CopyFS(".", fixtures))
}

const weightsOfVersion2 = "weights-5abe4959fe428c46.safetensors"

func TestVersion2FilesNeverChange(t *testing.T) {
	workInVersion2(t)
	hash := sha256.New()
	for _, name := range []string{"data.npz", "data.safetensors", "graph.json", "results.json", weightsOfVersion2} {
		hash.Write([]byte(readFile(t, name)))
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:8]); got != "e13e9ef1c066c395" {
		t.Errorf("their hash is %s: put the files back, and add new ones beside them", got)
	}
}

func TestVersion2FilesGiveTheirResults(t *testing.T) {
	workInVersion2(t)
	var recorded map[string]recordedTensor
	succeed(t, json.Unmarshal([]byte(readFile(t, "results.json")), &recorded))
	elements := func(r recordedTensor) (all []any) {
		if strings.Contains(r.DType, "int") {
			return exactly(string(r.Value)).([]any)
		}
		succeed(t, json.Unmarshal(r.Value, &all))
		return all
	}
	decoded[struct{}](t, "convert graph.json inline.json --inline --types", 0)
	for _, line := range []string{"run graph.json", "run graph.json --no-optimize", "run inline.json"} {
		got := decoded[struct{ Outputs map[string]recordedTensor }](t, line, 0).Outputs
		if len(got) != len(recorded) {
			t.Fatalf("%s gives %d outputs, want %d", line, len(got), len(recorded))
		}
		for name, want := range recorded {
			if got[name].DType != want.DType || !reflect.DeepEqual(elements(got[name]), elements(want)) {
				t.Errorf("%s: %s is %s %s, want %s %s", line, name, got[name].DType, got[name].Value, want.DType, want.Value)
			}
		}
	}
}

func TestVersion2FilesSaveWithNothingLost(t *testing.T) {
	workInVersion2(t)
	decoded[struct{}](t, "convert graph.json copy.json", 0)
	if readFile(t, "copy.json") != readFile(t, "graph.json") {
		t.Errorf("it is saved as\n%s", readFile(t, "copy.json"))
	}
	succeed(t, os.Mkdir("empty", 0o700))
	decoded[struct{}](t, "convert graph.json empty/copy.json", 0)
	if readFile(t, "empty/"+weightsOfVersion2) != readFile(t, weightsOfVersion2) {
		t.Error("its weights are saved as other bytes")
	}
}

func TestOnlyANewTypeMakesAFileOfVersion2(t *testing.T) {
	workIn(t)
	for source, version := range map[string]string{
		linear: "1",
		`x = variable; y = odd x {"dtype": "float16"}`:                  "1",
		`x = variable; y = cast x {"dtype": "uint8"}`:                   "2",
		cubing + `l = while x; do; c = variable {"dtype": "int4"}; end`: "2",
	} {
		if writeGraph(t, "a.json", source); !strings.Contains(readFile(t, "a.json"), `"version": `+version) {
			t.Errorf("%s is not saved as version %s", source, version)
		}
	}
}

// In version 1, float16 data was read as float32.
func TestVersion1GraphsGetWhatTheyGotFromNarrowData(t *testing.T) {
	workIn(t)
	succeed(t, tensorfile.Write("half.safetensors", tensorfile.Named{Name: "x", Tensor: tensor.Scalar(60000.0).Cast(tensor.Float16)}))
	writeFile(t, "a.json", `{"format": "gradwire", "version": 1, "feeds": {"x": {"path": "half.safetensors", "scale": 3}}, "nodes": [
		{"id": "x", "op": "variable"}, {"id": "w", "op": "constant", "valueRef": {"file": "half.safetensors", "key": "x"}},
		{"id": "y", "op": "add", "inputs": ["x", "w"]}]}`)
	decoded[struct{}](t, "convert a.json b.json", 0)
	for _, name := range []string{"a.json", "b.json"} {
		expect(t, "run --json "+name, outcome{0, scalar("y", "240000"), ""})
	}
}

func TestSavingATypeThatTheFormatLacksGivesANote(t *testing.T) {
	workInVersion2(t)
	for line, note := range map[string]string{
		"--output rounds --save a.npz":         `a.npz: NumPy has no bfloat16, so "rounds" is saved as float32`,
		"--output int4 --save a.safetensors":   "other tools will read it as int8",
		"--output rounds --save a.safetensors": "",
		"--output string --save a.npy":         "",
	} {
		got := gradwire("run graph.json " + line)
		if got.status != 0 || !strings.Contains(got.stderr, note) || note == "" && got.stderr != "" {
			t.Errorf("%s: %+v", line, got)
		}
	}
}
