package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/tensor"
)

const (
	linear = `x = variable {"shape": ["batch", 2]}; w = weight = [[0.5], [-1]]; y = matmul x w; loss = sum y; out loss;`
	cubing = `x = weight = 2; loop = while x
		do; v = carry; i = iteration; n = int = 2; go = lt i n; if go; next = mul v x; out next; end; out loop;`
)

// workIn makes a working folder, and a home, with the files that the tests share.
func workIn(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	writeGraph(t, "linear.json", linear)
	writeGraph(t, "cubing.json", cubing)
	writeGraph(t, "faulty.json", "x = constant = 1; r = neg x; odd = rleu r; below = neg odd; out below")
	writeFile(t, "broken.json", "{\n\"format\": \"gradwire\",\n}")
	writeFile(t, "x.csv", "1.0,2.0\n3.0,4.0\n")
	succeed(t, tensorfile.Write("both.npz",
		tensorfile.Named{Name: "x", Tensor: tensor.Must(tensor.New([]int64{1, 2}, 1, 2))},
		tensorfile.Named{Name: "w", Tensor: tensor.Must(tensor.New([]bool{true, true}, 2, 1))},
		tensorfile.Named{Name: "extra", Tensor: tensor.Scalar(1.0)}))
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	succeed(t, os.WriteFile(path, []byte(text), 0o600))
}

func writeGraph(t *testing.T, path, source string) {
	t.Helper()
	succeed(t, doctest.Parse(t, source).Save(path))
}

type outcome struct {
	status         int
	stdout, stderr string
}

// gradwire runs a command line whose arguments have no spaces.
func gradwire(line string) outcome {
	var stdout, stderr strings.Builder
	status := run(strings.Fields(line), &stdout, &stderr, nil)
	return outcome{status, stdout.String(), stderr.String()}
}

// expect wants exactly stdout, and a message with stderr in it, or none if that is empty.
func expect(t *testing.T, line string, want outcome) {
	t.Helper()
	got := gradwire(line)
	if got.status != want.status || strings.TrimSuffix(got.stdout, "\n") != want.stdout ||
		!strings.Contains(got.stderr, want.stderr) || want.stderr == "" && got.stderr != "" {
		t.Errorf("gradwire %s\n got %+v\nwant %+v", line, got, want)
	}
}

// decoded returns the one JSON document that a command prints as it ends with status.
func decoded[T any](t *testing.T, line string, status int) (document T) {
	t.Helper()
	got := gradwire(line + " --json")
	if err := json.Unmarshal([]byte(got.stdout), &document); err != nil || got.status != status {
		t.Fatalf("gradwire %s: %v in %+v", line, err, got)
	}
	return document
}

// scalar is what run --json prints for one float32 output with no axes.
func scalar(name, value string) string {
	return `{"outputs":{"` + name + `":{"dtype":"float32","shape":[],"value":[` + value + `]}}}`
}
