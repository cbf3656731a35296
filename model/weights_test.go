package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// heavy returns a graph whose one output, the sum of a large value, is total.
func heavy(t *testing.T, total float32) *model.Document {
	value := tensor.Zeros(tensor.Float32, 50, 100)
	tensor.Data[float32](value)[77] = total
	doc := doctest.Parse(t, "w = weight; total = sum w")
	doc.Nodes[0].Value = model.TensorLiteral(value)
	return doc
}

func weightsIn(dir string) (names []string) {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.safetensors"))) {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestWeightsAreNamedByContentAndFollowSaveAs(t *testing.T) {
	first := reopened(t, heavy(t, 3))
	second := reopened(t, first)
	names := weightsIn(first.Dir)
	text := readFile(filepath.Join(second.Dir, "graph.json"))
	if len(names) != 1 || text != readFile(filepath.Join(first.Dir, "graph.json")) ||
		!strings.Contains(text, `"valueRef": {"file": "`+names[0]+`", "key": "w"}`) {
		t.Fatalf("with the weights %v, the graph is\n%s", names, text)
	}
	doctest.Expect(t, second, doctest.Values{"total": {3}})

	// The graph that is there still opens while another is saved beside it.
	succeed(t, heavy(t, 4).Save(filepath.Join(first.Dir, "other.json")))
	doctest.Expect(t, must(model.Open(filepath.Join(first.Dir, "graph.json"))), doctest.Values{"total": {3}})
	doctest.Expect(t, must(model.Open(filepath.Join(first.Dir, "other.json"))), doctest.Values{"total": {4}})
}

func TestTheGraphIsKeptIfItsWeightsCannotBeWritten(t *testing.T) {
	name := weightsIn(reopened(t, heavy(t, 4)).Dir)[0]
	dir := reopened(t, heavy(t, 3)).Dir
	path := filepath.Join(dir, "graph.json")
	succeed(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	doctest.ExpectError(t, heavy(t, 4).Save(path), name)
	doctest.Expect(t, must(model.Open(path)), doctest.Values{"total": {3}})
}

func TestExportInlines(t *testing.T) {
	dir := t.TempDir()
	succeed(t, reopened(t, heavy(t, 3)).Export(filepath.Join(dir, "whole.json")))
	if names := weightsIn(dir); names != nil {
		t.Errorf("an export wrote %v", names)
	}
	doctest.Expect(t, must(model.Open(filepath.Join(dir, "whole.json"))), doctest.Values{"total": {3}})
}

func TestLongTextSavesTheSameTwice(t *testing.T) {
	for count, files := range map[int]int{5000: 0, 400_000: 1} {
		once := reopened(t, doctest.Parse(t, "w = weight = ["+strings.Repeat("0,", count)+"2]; total = sum w"))
		twice := reopened(t, once)
		if len(weightsIn(once.Dir)) != files || readFile(filepath.Join(once.Dir, "graph.json")) != readFile(filepath.Join(twice.Dir, "graph.json")) {
			t.Errorf("%d elements gave the weights %v and then %v", count, weightsIn(once.Dir), weightsIn(twice.Dir))
		}
		doctest.Expect(t, twice, doctest.Values{"total": {2}})
	}
}

func TestAValueRefThatCannotBeReadIsOneProblemAndIsKept(t *testing.T) {
	dir := reopened(t, heavy(t, 3)).Dir
	name, inner := weightsIn(dir)[0], filepath.Join(dir, "inner")
	succeed(t, os.Mkdir(inner, 0o700))
	succeed(t, os.Symlink(filepath.Join(dir, name), filepath.Join(inner, "link.safetensors")))
	for _, c := range []struct{ dir, ref, want string }{
		{dir, `{"file": "lost.safetensors", "key": "w"}`, "lost.safetensors: no such file"},
		{dir, `{"file": "` + name + `", "key": "v"}`, `has no array "v"`},
		{dir, `"w"`, "its valueRef must be"},
		{inner, `{"file": "../` + name + `", "key": "w"}`, "outside the graph's folder"},
		{inner, `{"file": "link.safetensors", "key": "w"}`, "outside the graph's folder"},
	} {
		doc := must(model.Decode([]byte(header+`"nodes": [{"id": "w", "op": "variable", "valueRef": `+c.ref+"}]}"), c.dir))
		expectProblem(t, check(doc), "w", c.want)
		if text := string(reopened(t, doc).Encode()); !strings.Contains(text, c.ref) {
			t.Errorf("%s is missing from\n%s", c.ref, text)
		}
	}
}

func TestAValueRefKeepsItsUnknownFields(t *testing.T) {
	path := filepath.Join(reopened(t, heavy(t, 3)).Dir, "graph.json")
	want := strings.Replace(readFile(path), `"key": "w"`, `"key": "w", "mine": 1`, 1)
	succeed(t, os.WriteFile(path, []byte(want), 0o600))
	succeed(t, must(model.Open(path)).Save(path))
	if got := readFile(path); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestWeightsLieBesideTheTargetOfALink(t *testing.T) {
	home, elsewhere := reopened(t, heavy(t, 3)).Dir, t.TempDir()
	t.Chdir(elsewhere)
	relative := filepath.Join(must(filepath.Rel(elsewhere, home)), "graph.json")
	succeed(t, os.Symlink(relative, "link.json"))
	succeed(t, os.Symlink(home, "folder"))
	for _, path := range []string{relative, "link.json", "folder/graph.json"} {
		doctest.Expect(t, must(model.Open(path)), doctest.Values{"total": {3}})
	}
	succeed(t, heavy(t, 4).Save("link.json"))
	doctest.Expect(t, must(model.Open(relative)), doctest.Values{"total": {4}})
}

func TestFeedsKeepTheirFileWhereverTheGraphIsSaved(t *testing.T) {
	dir := t.TempDir()
	doc := must(model.Decode([]byte(header+`"nodes": [{"id": "x", "op": "variable"}], "feeds": {"x": {"path": "data/x.npy"}}}`), dir))
	if got, want := reopened(t, doc).Nodes[0].Feed.Path, filepath.Join(dir, "data", "x.npy"); got != want {
		t.Errorf("the feed is %s, want %s", got, want)
	}
}
