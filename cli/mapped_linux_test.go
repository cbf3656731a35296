package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const side = 1536 // a weight of 9 MiB, whose file is checked only when it is used

func filled(value float32, shape ...int) *tensor.Tensor {
	return tensor.Must(tensor.New(slices.Repeat([]float32{value}, tensor.Shape(shape).Size()), shape...))
}

// workWithLargeWeights saves one graph, whose output is the mean of x times 3072, in each form.
// It returns the file of each that has the weight.
func workWithLargeWeights(t *testing.T) map[string]string {
	workIn(t)
	mapped.Enable()
	doc := doctest.Parse(t, fmt.Sprintf(`x = variable {"shape": [8, %d]}; w = weight = 0; p = matmul x w; y = mean p; out y`, side))
	doc.Nodes[1].Value = model.TensorLiteral(filled(2, side, side))
	succeed(t, doc.Save("large.json"))
	for name, external := range map[string]bool{"large.onnx": false, "external.onnx": true} {
		_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), name, &onnx.SaveOptions{ExternalData: external})
		succeed(t, err)
	}
	succeed(t, tensorfile.Write("x.npy", tensorfile.Named{Tensor: filled(1, 8, side)}))
	time.Sleep(20 * time.Millisecond) // a file's times move in ticks
	only := func(pattern string) string {
		found, _ := filepath.Glob(pattern)
		if len(found) != 1 {
			t.Fatalf("%s matches %q", pattern, found)
		}
		return found[0]
	}
	return map[string]string{"large.json": only("weights-*"), "large.onnx": "large.onnx", "external.onnx": only("external*data")}
}

func scribble(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = file.WriteAt(make([]byte, 64), mapped.Least)
	}
	return errors.Join(err, file.Close())
}

var spoilers = map[string]func(string) error{"cut": func(path string) error { return os.Truncate(path, 100) }, "rewritten": scribble}

func wantChanged(t *testing.T, what, file string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), file+" was cut or rewritten") {
		t.Errorf("%s: the error is %v", what, err)
	}
}

// changingMeanwhile runs a command that takes x from a pipe, and calls change once it has opened its graph and waits for that.
func changingMeanwhile(t *testing.T, line string, change func() error) outcome {
	pipe, data := filepath.Join(t.TempDir(), "x"), readFile(t, "x.npy")
	succeed(t, syscall.Mkfifo(pipe, 0o600))
	done := make(chan error)
	go func() {
		file, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		if err == nil {
			err = change()
			_, _ = file.WriteString(data) // the command reports a short feed
		}
		done <- errors.Join(err, file.Close())
	}()
	got := gradwire(line + " --input x=" + pipe)
	succeed(t, <-done)
	return got
}

func TestACommandNamesAFileThatChangesUnderIt(t *testing.T) {
	for how, spoil := range spoilers {
		for graph, file := range workWithLargeWeights(t) {
			got := changingMeanwhile(t, "run "+graph, func() error { return spoil(file) })
			if wantChanged(t, how+" "+graph, file, errors.New(got.stderr)); got.status != 1 || got.stdout != "" {
				t.Errorf("%s %s: %+v", how, graph, got)
			}
		}
	}
	for graph, file := range workWithLargeWeights(t) {
		replace := func() error { return errors.Join(os.WriteFile("new", nil, 0o600), os.Rename("new", file)) }
		if got := changingMeanwhile(t, "run --json "+graph, replace); strings.TrimSpace(got.stdout) != scalar("y", "3072") {
			t.Errorf("replaced %s: %+v", graph, got)
		}
	}
}

// Here the change comes after every check, so the threads, the assembly and the writers meet it.
func TestARunAndASaveNameAFileThatChangesAfterTheCheck(t *testing.T) {
	for how, spoil := range spoilers {
		for graph, file := range workWithLargeWeights(t) {
			doc, _, err := graphfile.Open(t.Context(), graph, nil)
			succeed(t, err)
			checked := doc.Check(model.Options{})
			feeds, y := exec.Feeds{checked.Top.Resolve("x").Output(0): filled(1, 8, side)}, checked.Top.Resolve("y").Output(0)
			plan, err := exec.Compile(cpu.New(4), exec.Options{Feeds: feeds, Keep: []ops.Value{y}, Plain: true})
			succeed(t, err)
			machine := exec.NewMachine(plan)
			succeed(t, machine.Run(t.Context(), exec.Run{Feeds: feeds}))

			succeed(t, spoil(file))
			what := how + " " + graph
			wantChanged(t, what, file, machine.Run(t.Context(), exec.Run{Feeds: feeds}))
			wantChanged(t, what, file, tensorfile.Write("out.npy", tensorfile.Named{Tensor: checked.Top.Resolve("w").Op.Stored().Clone()}))
			for _, name := range []string{"out.json", "out.onnx"} {
				_, err := graphfile.Write(checked, name, graphfile.Options{})
				wantChanged(t, what+" to "+name, file, err)
			}
			if written, _ := filepath.Glob("out.*"); len(written) > 0 {
				t.Fatalf("%s: it wrote %q", what, written)
			}

			// The rest of the graph can be saved, but only on the user's word.
			wantChanged(t, what, file, doc.Check(model.Options{}).Problems[0])
			wantChanged(t, what, file, doc.Save("rest.json"))
			succeed(t, doc.WithoutLostValues().Save("rest.json"))
			if saved, err := model.Open("rest.json"); err != nil || len(saved.Nodes) != len(doc.Nodes) {
				t.Errorf("%s: it was saved as %s", what, readFile(t, "rest.json"))
			}
			if got := gradwire("run rest.json --input x=x.npy"); got.status != 1 || !strings.Contains(got.stderr, file) {
				t.Errorf("%s: %+v", what, got)
			}
		}
	}
}

func TestAModelThatWasSavedOutlivesItsFile(t *testing.T) {
	workWithLargeWeights(t)
	doc, _, err := graphfile.Open(t.Context(), "large.onnx", nil)
	succeed(t, errors.Join(err, os.Mkdir("own", 0o700)))
	succeed(t, errors.Join(doc.Save("own/a.json"), os.Truncate("large.onnx", 0)))
	if problems := doc.Check(model.Options{}).Problems; len(problems) > 0 {
		t.Fatal(problems)
	}
	succeed(t, doc.Save("own/a.json"))
	expect(t, "run own/a.json --json --input x=x.npy", outcome{0, scalar("y", "3072"), ""})
}

func TestALargeDamagedWeightsFileIsRefusedBeforeItIsUsed(t *testing.T) {
	file := workWithLargeWeights(t)["large.json"]
	succeed(t, scribble(file))
	decoded[checkReport](t, "check large.json", 0) // it reads no weight
	for _, line := range []string{
		"run large.json", "convert large.json out.json", "convert large.json out.json --inline", "convert large.json out.onnx",
		"train large.json --loss y --steps 1 -o out.json",
	} {
		got := gradwire(line + " --input x=x.npy")
		if written, _ := filepath.Glob("out.*"); got.status != 1 || !strings.Contains(got.stderr, file+" is damaged") || len(written) > 0 {
			t.Errorf("%s wrote %q: %+v", line, written, got)
		}
		// As in a new process, the next command must find the damage for itself.
		succeed(t, os.Chtimes(file, time.Time{}, time.Now()))
	}
	if got := debugging(t, "large.json --input x=x.npy", "print w"); !strings.Contains(got.stdout+got.stderr, file+" is damaged") {
		t.Errorf("%+v", got)
	}
}

func TestCommandsNeverWriteIntoAMappedFileAndMaySaveOverIt(t *testing.T) {
	files := workWithLargeWeights(t)
	for graph, file := range files {
		before := readFile(t, file)
		decoded[struct{}](t, "train "+graph+" --input x=x.npy --loss y --steps 2 -o trained.json", 0)
		if readFile(t, file) != before {
			t.Errorf("training %s changed %s", graph, file)
		}
		decoded[struct{}](t, "convert "+graph+" "+graph, 0)
		expect(t, "run --json --input x=x.npy "+graph, outcome{0, scalar("y", "3072"), ""})
	}
	gradwire("run large.json --output w --save w.npy")
	writeGraph(t, "twice.json", "x = variable; y = add x x")
	gradwire("run twice.json --input x=w.npy --save w.npy")
	if got, _, err := tensorfile.Read("w.npy", tensorfile.Options{}); err != nil || got.Float(side*side-1) != 4 {
		t.Errorf("got %v, %v", got, err)
	}
}

// A model's weight begins wherever the names before it end.
func TestAWeightGivesTheSameResultAtAnyAddress(t *testing.T) {
	workIn(t)
	const width = 600
	weight, offsets := tensor.Zeros(tensor.Float32, width, width), map[int64]bool{}
	for i := range weight.Len() {
		tensor.Data[float32](weight)[i] = float32(i % 3)
	}
	for _, name := range []string{"y", "yy", "yyy", "yyyy"} {
		doc := doctest.Parse(t, `w = weight = 0; p = matmul w w; q = add p w; y = slice q {"start": [0, 2], "stop": [1, 3]}; out y`)
		doc.Nodes[0].Value, doc.Outputs[0].Name = model.TensorLiteral(weight), name
		_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), "a.onnx", nil)
		succeed(t, err)
		// Each column of w is all 0, all 1 or all 2, so a row adds up to its length.
		if got := gradwire("run a.onnx"); !strings.Contains(got.stdout, "[[1202]]") {
			t.Errorf("%+v", got)
		}
		doc, _, err = graphfile.Open(t.Context(), "a.onnx", nil)
		succeed(t, err)
		data := doc.Nodes[doc.Index("w")].Value.MappedBytes()
		offsets[mapped.Of(data).Offset(data)%4] = true
	}
	if len(offsets) < 4 {
		t.Errorf("only the offsets %v were tried", offsets)
	}
}
