package testgraph

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// EachCase decodes every line of the .jsonl files in folder, and gives it to visit with its file's name.
func EachCase[Case any](t testing.TB, folder string, visit func(file string, c Case)) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	if len(files) == 0 {
		t.Fatal("there are no cases in", folder)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		Must(t, err)
		for line := range bytes.Lines(text) {
			var c Case
			Must(t, json.Unmarshal(line, &c))
			visit(filepath.Base(file), c)
		}
	}
}
