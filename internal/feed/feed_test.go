package feed

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestOnlyFilesInTheFolderOrAllowedMayBeRead(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "line\nbreak.csv")
	link := filepath.Join(dir, "link.csv")
	if err := errors.Join(os.WriteFile(outside, []byte("1"), 0o600), os.Symlink(outside, link)); err != nil {
		t.Fatal(err)
	}
	if err := Permit(dir, filepath.Join(dir, "data", "x.csv")); err != nil {
		t.Error(err)
	}
	for _, path := range []string{outside, link, dir + "-beside/x.csv"} {
		if err := Permit(dir, path); !errors.Is(err, ErrNotAllowed) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := errors.Join(Allow(outside), Allow(outside), Permit(dir, outside), Permit("", outside)); err != nil ||
		len(allowedLines()) != 1 {
		t.Errorf("after allowing: %v, with the list %v", err, allowedLines())
	}
}

func TestReadSelectsAndFits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "column.CSV")
	if err := os.WriteFile(path, []byte("1\n2\n3\n4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		declared string
		feed     model.Feed
		shape    string
		first    float64
	}{
		{`["n"]`, model.Feed{}, "[4]", 1},
		{`["n", 1]`, model.Feed{Rows: "1:3", Scale: 0.5}, "[2,1]", 1},
		{`[]`, model.Feed{Rows: "-1"}, "[]", 4},
		{`[2, 2]`, model.Feed{Reshape: []int{-1, 2}}, "[2,2]", 1},
	} {
		variable := doctest.Parse(t, `x = variable {"shape": `+c.declared+"}").Nodes[0]
		c.feed.Path = path
		read := Read(variable, &c.feed).Readings.Result()
		if read.Err != nil {
			t.Fatal(read.Err)
		}
		if data := read.Tensor; data.Shape().String() != c.shape || data.Float(0) != c.first {
			t.Errorf("%+v gave %v", c, data)
		}
	}
}

func TestRandomRepeatsAndKeepsIndicesInRange(t *testing.T) {
	checked := doctest.Parse(t, `a = variable {"shape": [200, 5]}; b = variable {"shape": [200, 5]}
		labels = variable {"shape": [200]}; loss = crossEntropy a labels
		tokens = variable {"dtype": "int64", "shape": [200]}; narrow = cast tokens {"dtype": "int32"}; `+
		`rows = gather b narrow {"axis": -1}`).
		Check(model.Options{})
	draw := func(id string, seed uint64) *tensor.Tensor {
		return tensor.Must(Random(checked, checked.Top.Resolve(id), seed))
	}
	same := func(a, b *tensor.Tensor) bool { return bytes.Equal(a.Bytes(), b.Bytes()) }
	if !same(draw("a", 1), draw("a", 1)) || same(draw("a", 1), draw("a", 2)) || same(draw("a", 1), draw("b", 1)) {
		t.Error("a draw must follow from the seed and the variable")
	}
	for _, id := range []string{"labels", "tokens"} {
		values := tensor.Data[int64](tensor.Must(draw(id, 1).Convert(tensor.Int64)))
		if slices.Min(values) != 0 || slices.Max(values) != 4 {
			t.Errorf("%s: %v", id, values)
		}
	}
}
