package feed

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func fedFrom(path string, dtype tensor.DType, shape string, table model.TableFeed) tensorfile.Reading {
	attrs := map[string]json.RawMessage{"dtype": fmt.Appendf(nil, "%q", dtype), "shape": []byte(shape)}
	return Settle([]Input{Read(&model.Node{ID: "x", Op: "variable", Attrs: attrs}, &model.Feed{Path: path, Table: table})}, nil)[0]
}

func wantRoundTrip(t *testing.T, saved *tensor.Tensor) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "x.csv")
	for _, shape := range []tensor.Shape{{saved.Len()}, {saved.Len() / 2, 2}, {1, saved.Len()}} {
		testgraph.Must(t, tensorfile.Write(path, tensorfile.Named{Tensor: tensor.Must(saved.Reshape(shape...))}))
		read := fedFrom(path, saved.DType(), shape.String(), model.TableFeed{})
		if read.Err != nil || read.Tensor.Shape().String() != shape.String() {
			t.Fatalf("%v %v: %v", saved.DType(), shape, read)
		}
		got, err := read.Tensor.Convert(saved.DType())
		testgraph.Must(t, err)
		for i := range saved.Len() {
			if got.Text(i) != saved.Text(i) {
				t.Errorf("%v %v: %q came back as %q", saved.DType(), shape, saved.Text(i), got.Text(i))
			}
		}
	}
	return path
}

func TestEveryTypeOfNumberComesBackFromCSV(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		if dtype == tensor.String {
			continue
		}
		width := dtype.Bits()
		if dtype == tensor.Bool {
			width = 1
		}
		all := uint64(math.MaxUint64) >> (64 - width)
		patterns := []uint64{all, all - 1, all >> 1, all>>1 + 1, 0, 1, all / 3, all>>2 + 1}
		saved := tensor.Zeros(dtype, len(patterns))
		for i, bits := range patterns {
			saved.SetBits(i, bits)
		}
		wantRoundTrip(t, saved)
	}
}

func TestAnyTextComesBackFromCSVAndIsNoFormulaThere(t *testing.T) {
	texts := []string{
		"\x00\x01", "", " dög, big ", "猫\n\"x\"", "a\r\nb\rc", "007", "NaN", "# no comment", "=1+1", "'=1", "'tis", "-", "a;b", "\x1a",
	}
	path := wantRoundTrip(t, tensor.Must(tensor.Strings(texts, len(texts))))
	if text, _ := os.ReadFile(path); strings.Contains(string(text), `"=`) {
		t.Errorf("a spreadsheet would compute a cell of %s", text)
	}
}

func TestTablesOfTexts(t *testing.T) {
	for _, c := range []struct{ text, shape, header, want string }{
		{"cat\ndog\nbird\n", "[3]", "", "cat|dog|bird"},
		{"\ufeffcat\r\ndog\r\n\r\n", `["n"]`, "", "cat|dog"},
		{"animal\ncat\ndog\n", "[2]", "", "cat|dog"},
		{"animal\ncat\ndog\n", `["n"]`, "", "animal|cat|dog"},
		{"animal\ncat\ndog\n", `["n"]`, "yes", "cat|dog"},
		{"007\n1.50\nNA\n#1\n[1]", `["n"]`, "", "007|1.50|NA|#1|[1]"},
		{"[1] a\nb", `["n"]`, "", "[1] a|b"},
		{"cat,dog,bird", `["n"]`, "", "cat|dog|bird"},
		{"a;b, c\nd;e\n", `["n",2]`, "", "a|b, c|d|e"},
		{"a,b\n,\n  \nc,d\n", `["n",2]`, "", "a|b|c|d"},
		{"a,\nb,\n", `["n"]`, "", "a|b"},
		{"a\n  \nb\n", `["n"]`, "", "error: line 2 is empty"},
		{"sep=;\na;b\n", `[1,2]`, "", "a|b"},
		{"Hello, world\nHi, there\nNo, sir\n", `["n"]`, "", "Hello, world|Hi, there|No, sir"},
		{"Hello, world\nHi, there\n", `["n","m"]`, "", "error: is ambiguous"},
		{"a\n\nb\n", "[3]", "", "a||b"},
		{"a\n\nb\n", `["n"]`, "", "error: line 2 is empty"},
		{"a,b\nc\nd,e\n", "[3,2]", "", `error: line 2, "c", has 1 cell`},
		{"a\n\"b\nc\n", `["n"]`, "", "error: line 2 has a quote"},
		{"a\nd\xf6g\n", `["n"]`, "", "error: line 2 is not Unicode"},
	} {
		path := filepath.Join(t.TempDir(), "x.csv")
		testgraph.Must(t, os.WriteFile(path, []byte(c.text), 0o600))
		read := fedFrom(path, tensor.String, c.shape, model.TableFeed{Header: c.header})
		var got []string
		for i := 0; read.Err == nil && i < read.Tensor.Len(); i++ {
			got = append(got, read.Tensor.Text(i))
		}
		words, fails := strings.CutPrefix(c.want, "error: ")
		if fails && !strings.Contains(fmt.Sprint(read.Err), words) || !fails && strings.Join(got, "|") != c.want {
			t.Errorf("%q for %s gave %q, %v", c.text, c.shape, got, read.Err)
		}
	}
}
