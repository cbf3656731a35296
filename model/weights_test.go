package model_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/test/doctest"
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
		if len(weightsIn(once.Dir)) != files ||
			readFile(filepath.Join(once.Dir, "graph.json")) != readFile(filepath.Join(twice.Dir, "graph.json")) {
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

// several returns a graph with a large value that ends in each of numbers.
func several(elements int, numbers ...float32) *model.Document {
	doc := &model.Document{}
	for i, number := range numbers {
		value := tensor.Zeros(tensor.Float32, elements)
		tensor.Data[float32](value)[elements-1] = number
		doc.Nodes = append(doc.Nodes, &model.Node{ID: fmt.Sprint("w", i), Op: "variable", Value: model.TensorLiteral(value)})
	}
	return doc
}

func expectLast(t *testing.T, path string, want ...float32) {
	t.Helper()
	for i, n := range must(model.Open(path)).Nodes {
		if value, err := n.Value.Tensor(tensor.Float32); err != nil || value.Float(value.Len()-1) != float64(want[i]) {
			t.Errorf("%s does not end in %v: %v", n.ID, want[i], err)
		}
	}
}

func spoil(t *testing.T, path string, at int) {
	data := []byte(readFile(path))
	data[at] ^= 1
	succeed(t, os.WriteFile(path, data, 0o600))
}

func TestADamagedWeightsFileIsRefusedByName(t *testing.T) {
	dir := reopened(t, heavy(t, 3)).Dir
	name := weightsIn(dir)[0]
	sound := readFile(filepath.Join(dir, name))
	other := reopened(t, heavy(t, 4)).Dir
	damaged := []string{sound[:len(sound)-1], sound[:9], sound + " ", readFile(filepath.Join(other, weightsIn(other)[0]))}
	for at := 0; at < len(sound); at += 1 + at/8 {
		damaged = append(damaged, sound[:at]+string([]byte{sound[at] ^ 1})+sound[at+1:])
	}
	for _, contents := range damaged {
		succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600))
		expectProblem(t, check(must(model.Open(filepath.Join(dir, "graph.json")))), "w", name+" is damaged")
	}

	// The way out that the message gives.
	succeed(t, os.WriteFile(filepath.Join(dir, "mine.safetensors"), []byte(damaged[3]), 0o600))
	renamed := strings.Replace(readFile(filepath.Join(dir, "graph.json")), name, "mine.safetensors", 1)
	doctest.Expect(t, must(model.Decode([]byte(renamed), dir)), doctest.Values{"total": {4}})
}

func TestALargeWeightsFileIsCheckedByItsCRC(t *testing.T) {
	dir := reopened(t, several(3<<20, 7)).Dir
	path, weights := filepath.Join(dir, "graph.json"), filepath.Join(dir, weightsIn(dir)[0])
	saved := readFile(path)
	crc := fmt.Sprintf(`"crc32c": "%08x"`, crc32.Checksum([]byte(readFile(weights)), crc32.MakeTable(crc32.Castagnoli)))
	if !strings.Contains(saved, crc) {
		t.Fatalf("%s is missing from\n%s", crc, saved)
	}
	for _, text := range []string{saved, strings.Replace(saved, crc, `"crc32c": "00000000"`, 1), strings.Replace(saved, ", "+crc, "", 1)} {
		succeed(t, os.WriteFile(path, []byte(text), 0o600))
		spoil(t, weights, 5<<20)
		expectProblem(t, check(must(model.Open(path))), "w0", "is damaged")
		spoil(t, weights, 5<<20)
		expectLast(t, path, 7)
		if succeed(t, must(model.Open(path)).Save(path)); readFile(path) != saved {
			t.Errorf("it was saved again as\n%s", readFile(path))
		}
	}
}

func TestSavingTrustsNoFileThatIsDamagedOrGone(t *testing.T) {
	for what, harm := range map[string]func(path string){
		"a value that is kept":    func(path string) { spoil(t, path, 1000) },
		"a value that is changed": func(path string) { spoil(t, path, 30_000) },
		"cut short":               func(path string) { succeed(t, os.Truncate(path, 25_000)) },
		"gone":                    func(path string) { succeed(t, os.Remove(path)) },
	} {
		for _, second := range []float32{2, 5} {
			t.Run(what, func(t *testing.T) {
				doc := reopened(t, several(5000, 1, 2))
				harm(filepath.Join(doc.Dir, weightsIn(doc.Dir)[0]))
				doc.Nodes[1].Value = several(5000, second).Nodes[0].Value
				succeed(t, doc.Save(filepath.Join(doc.Dir, "graph.json")))
				expectLast(t, filepath.Join(doc.Dir, "graph.json"), 1, second)
			})
		}
	}
}

func TestSavingWritesOnlyWhatChanged(t *testing.T) {
	const elements = 5000
	dir := t.TempDir()
	path := filepath.Join(dir, "graph.json")
	known := map[string]os.FileInfo{}
	// save returns how many values it wrote.
	save := func(doc *model.Document, path string) (written int) {
		succeed(t, doc.Save(path))
		for _, name := range weightsIn(dir) {
			if info := must(os.Stat(filepath.Join(dir, name))); !os.SameFile(info, known[name]) {
				known[name], written = info, written+int(info.Size())/(4*elements)
			}
		}
		return written
	}
	for _, step := range []struct {
		numbers []float32
		written int
	}{
		{[]float32{1, 2, 3, 4, 5}, 5},
		{[]float32{1, 2, 3, 4, 5}, 0},
		{[]float32{1, 2, 3, 4, 6}, 1},
		{[]float32{1, 2, 3, 7, 6}, 1},
		{[]float32{1, 8, 9, 7, 6}, 3}, // the first file would be kept for one value of five
	} {
		if written := save(several(elements, step.numbers...), path); written != step.written {
			t.Errorf("for %v it wrote %d values, want %d", step.numbers, written, step.written)
		}
		expectLast(t, path, step.numbers...)
	}
	doc := must(model.Open(path))
	doc.Nodes[0] = doc.Nodes[0].Renamed("first")
	if written := save(doc, filepath.Join(dir, "copy.json")); written != 0 {
		t.Errorf("a copy with another id wrote %d values", written)
	}
	expectLast(t, filepath.Join(dir, "copy.json"), 1, 8, 9, 7, 6)
	if names := weightsIn(reopened(t, doc).Dir); len(names) != 1 {
		t.Errorf("an empty folder got %v", names)
	}
}

// BenchmarkWeights compares opening 256 MB of weights under the name of their hash, and under one that is not checked.
func BenchmarkWeights(b *testing.B) {
	dir := b.TempDir()
	checked, plain := filepath.Join(dir, "graph.json"), filepath.Join(dir, "plain.json")
	doc := several(16<<20, 1, 2, 3, 4)
	timed := func(do func() error) float64 {
		runtime.GC()
		start := time.Now()
		if err := do(); err != nil {
			b.Fatal(err)
		}
		return time.Since(start).Seconds()
	}
	whole := timed(func() error { return doc.Save(checked) })
	name := weightsIn(dir)[0]
	if err := errors.Join(os.Link(filepath.Join(dir, name), filepath.Join(dir, "plain.safetensors")),
		os.WriteFile(plain, []byte(strings.ReplaceAll(readFile(checked), name, "plain.safetensors")), 0o600)); err != nil {
		b.Fatal(err)
	}
	open := func(path string) float64 {
		return timed(func() error {
			_, err := model.Open(path)
			return err
		})
	}
	var withCheck, without, again float64
	for b.Loop() {
		withCheck, without, again = withCheck+open(checked), without+open(plain), again+timed(func() error { return doc.Save(checked) })
	}
	b.ReportMetric(withCheck/float64(b.N), "s/open")
	b.ReportMetric(withCheck/without, "checked/unchecked")
	b.ReportMetric(again/float64(b.N)/whole, "resave/save")
}
