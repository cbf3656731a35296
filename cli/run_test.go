package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

func TestRun(t *testing.T) {
	workIn(t)
	writeGraph(t, "types.json", `a = int = [9007199254740993]; b = constant {"dtype": "bool"} = [[true], [false]]
		c = constant {"dtype": "float64"} = [0.1, -0.0]; d = constant {"shape": [0, 2]} = []`)
	writeFile(t, "odd.json", `{"format": "gradwire", "version": 1, "nodes": [
		{"id": "a=b,c", "op": "variable"}, {"id": "loss", "op": "sum", "inputs": ["a=b,c"]}]}`)
	writeFile(t, "k=1,2.csv", "1.0,2.0")
	for line, want := range map[string]outcome{
		"run linear.json --input x=x.csv":                                {0, "loss  f32[]\n-4", ""},
		"run --json --input x=x.csv --threads 1 linear.json":             {0, scalar("loss", "-4"), ""},
		"run linear.json --json --input=x=x.csv --no-optimize":           {0, scalar("loss", "-4"), ""},
		"run linear.json --json --input x=x.csv --dim batch=9":           {0, scalar("loss", "-4"), ""},
		"run linear.json --json --input x=both.npz":                      {0, scalar("loss", "-1.5"), ""},
		"run linear.json --json --inputs both.npz":                       {0, scalar("loss", "3"), `"extra" is not used`},
		"run linear.json --json --input x=x.csv --inputs both.npz":       {0, scalar("loss", "10"), `"extra" is not used`},
		"run linear.json --fill zeros --dim batch=2 --output y":          {0, "y  f32[2,1]\n[[0],\n [0]]", ""},
		"run linear.json --json --fill zeros --dim batch=0":              {0, scalar("loss", "0"), ""},
		"run linear.json --output w --output w":                          {0, "w  f32[2,1]\n[[0.5],\n [-1]]", ""},
		"run odd.json --json --input a=b,c=k=1,2.csv":                    {0, scalar("loss", "3"), ""},
		"run cubing.json --json --output next":                           {0, scalar("next", "8"), ""},
		`run cubing.json --json --output ["loop","next"]`:                {0, scalar(`[\"loop\",\"next\"]`, "8"), ""},
		"run faulty.json --json --output r":                              {0, scalar("r", "-1"), `warning: faulty.json: node "odd"`},
		"run linear.json --json --input x=x.csv --device cpu --seed -12": {0, scalar("loss", "-4"), ""},
		"run types.json --json": {0, `{"outputs":{"a":{"dtype":"int64","shape":[1],"value":[9007199254740993]},` +
			`"b":{"dtype":"bool","shape":[2,1],"value":[true,false]},"c":{"dtype":"float64","shape":[2],"value":[0.1,-0.0]},` +
			`"d":{"dtype":"float32","shape":[0,2],"value":[]}}}`, ""},
	} {
		expect(t, line, want)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	succeed(t, err)
	return string(text)
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	t.Chdir("../testdata/cases/files")
	expect(t, "run negate-from-python.json --json",
		outcome{0, `{"outputs":{"y":{"dtype":"float32","shape":[3],"value":["NaN","Infinity",-1]}}}`, ""})
	tables, _ := filepath.Glob("table-*") // the pattern is valid
	if len(tables) < 8 {
		t.Fatalf("the tables are %v", tables)
	}
	for _, path := range tables {
		want := outcome{0, `{"outputs":{"y":{"dtype":"float32","shape":[2,3],"value":[-1.5,-2,-3,-4,-5,-6]}}}`, ""}
		if kind := filepath.Ext(path); kind == ".csv" || kind == ".txt" {
			want.stderr = path // a note on what was skipped
		}
		expect(t, "run negate.json --json --input x="+path, want)
	}
}

func TestTheSeedDecidesFillsAndDraws(t *testing.T) {
	workIn(t)
	writeGraph(t, "noise.json", `x = normal {"shape": [4]}`)
	for _, line := range []string{"run noise.json", "run linear.json --fill random"} {
		first := gradwire(line + " --seed 1")
		if first.status != 0 || first != gradwire(line+" --seed 1 --threads 1 --no-optimize") || first == gradwire(line+" --seed 2") {
			t.Errorf("%s gives %+v, and does not follow the seed", line, first)
		}
	}
}

func TestSave(t *testing.T) {
	workIn(t)
	expect(t, "run cubing.json --output loop --output x --save OUT.NPZ", outcome{0, "loop  f32[]\n8\n\nx  f32[]\n2", ""})
	arrays, _, err := tensorfile.ReadAll("OUT.NPZ")
	if err != nil || len(arrays) != 2 || arrays[0].Name != "loop" || arrays[0].Tensor.Float(0) != 8 {
		t.Errorf("saved %v, %v", arrays, err)
	}
}

func TestSavedFeeds(t *testing.T) {
	workIn(t)
	writeFile(t, "graphs/near.csv", "9.0,9.0\n2.0,4.0\n")
	for name, feed := range map[string]model.Feed{"near": {Path: "graphs/near.csv", Rows: "1:", Scale: 2}, "far": {Path: "x.csv"}} {
		doc := doctest.Parse(t, linear)
		feed.Path, _ = filepath.Abs(feed.Path) // the working folder exists
		doc.Nodes[0].Feed = &feed
		succeed(t, doc.Save("graphs/"+name+".json"))
	}
	expect(t, "run graphs/near.json --json", outcome{0, scalar("loss", "-6"), ""})
	expect(t, "run graphs/far.json --json", outcome{1, "", "outside the graph's folder"})
	expect(t, "run graphs/far.json --json --allow-feeds", outcome{0, scalar("loss", "-4"), ""})
	expect(t, "run graphs/far.json --json --input x=both.npz", outcome{0, scalar("loss", "-1.5"), ""})

	// A copy saved elsewhere may read what its original could, and no more.
	succeed(t, os.Mkdir("copies", 0o700))
	const added = `{"outputs":["dloss/dw"]}`
	expect(t, "grad graphs/near.json --json --of loss -o copies/near.json", outcome{0, added, ""})
	expect(t, "grad graphs/far.json --json --of loss -o copies/far.json", outcome{0, added, "outside the graph's folder"})
	expect(t, "run copies/near.json --json --output loss", outcome{0, scalar("loss", "-6"), ""})
	expect(t, "run copies/far.json", outcome{1, "", "outside the graph's folder"})
}

func TestProfileAndBench(t *testing.T) {
	workIn(t)
	profile := decoded[struct {
		TotalMs *float64
		Nodes   []struct {
			ID, Op string
			Path   []string
			Ms     *float64
			Calls  int
		}
	}](t, "profile cubing.json --runs 2 --trace trace.json", 0)
	found := false
	for _, n := range profile.Nodes {
		found = found || n.ID == "next" && n.Op == "mul" && n.Ms != nil && n.Calls == 2 && slices.Equal(n.Path, []string{"loop", "next"})
	}
	if !found || len(profile.Nodes) != 7 || profile.TotalMs == nil {
		t.Errorf("the profile is %+v", profile)
	}
	var trace struct{ TraceEvents []struct{ Name string } }
	if err := json.Unmarshal([]byte(readFile(t, "trace.json")), &trace); err != nil || len(trace.TraceEvents) < 7 {
		t.Errorf("the trace is %v, %v", trace, err)
	}
	if _, ok := decoded[map[string]float64](t, "bench linear.json --fill random --runs 2", 0)["medianMs"]; !ok {
		t.Error("bench gave no medianMs")
	}
	for line, want := range map[string]string{"profile cubing.json": "loop › next", "bench cubing.json --runs 3": "median of 3 runs"} {
		if got := gradwire(line); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: %+v", line, got)
		}
	}
}
