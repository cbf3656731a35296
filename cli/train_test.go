package cli

import (
	"bytes"
	"context"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

const fitting = `x = variable {"shape": ["batch", 2]}; w = weight = [[0.5], [-1]]; y = matmul x w; loss = sum y; out loss y`

type trained struct {
	Steps      int
	Loss       float64
	Validation struct{ Loss float64 }
}

func weightsIn(t *testing.T, path, name string) (values []float64) {
	t.Helper()
	data, _, err := tensorfile.Read(path, tensorfile.Options{Key: name})
	succeed(t, err)
	for i := range data.Len() {
		values = append(values, data.Float(i))
	}
	return values
}

func TestTrainWritesWhatItLearntInEachFormat(t *testing.T) {
	workIn(t)
	writeGraph(t, "fit.json", fitting)
	writeFile(t, "rows.csv", "1.0,2.0\n3.0,4.0\n5.0,6.0\n")
	// The gradients are [4,6] and then [5,6], so the velocities are [4,6] and [7,9].
	const line = "train fit.json --loss loss --data x=rows.csv --validate x=x.csv --optimizer sgd --lr 0.5 --momentum 0.5 --batch 2 " +
		"--epochs 1 --no-shuffle -o "
	for _, out := range []string{"out.json", "out.onnx", "out.safetensors"} {
		if got := decoded[trained](t, line+out, 0); got.Steps != 2 || got.Loss != -31.5 || got.Validation.Loss != -71 {
			t.Errorf("it reports %+v", got)
		}
		if out != "out.safetensors" {
			expect(t, "convert "+out+" out.safetensors", outcome{})
		}
		if got := weightsIn(t, "out.safetensors", "w"); !slices.Equal(got, []float64{-5, -8.5}) {
			t.Errorf("%s has the weights %v", out, got)
		}
	}
	expect(t, "train fit.json --data x=rows.csv --scale x=2 --steps 1 -o out.json", outcome{stdout: "1 step: loss -15\nwrote out.json"})
}

func TestAModelPredictsUnlessItIsAskedForAsItIs(t *testing.T) {
	workIn(t)
	writeGraph(t, "fit.json", `x = variable {"shape": ["batch", 2]} = [[1, 2]]; w = weight = [[0.5], [-1]]; y = matmul x w; `+
		`targets = variable {"shape": ["batch", 1]} = [[0.5]]; loss = squaredError y targets`)
	expect(t, "convert fit.json m.onnx --opset 15", outcome{0, "", `takes "x" (float32 [batch,2]) and gives "y"`})
	expect(t, "run m.onnx", outcome{1, "", `"x"`})
	expect(t, "convert fit.json m.onnx --as-is", outcome{})
	if got := gradwire("run m.onnx"); got.status != 0 || !strings.HasPrefix(got.stdout, "loss") {
		t.Errorf("running it gives %+v", got)
	}
	expect(t, "convert fit.json m.onnx --opset 12", outcome{2, "", "from 13 to 25"})
	expect(t, "train fit.json -o m.json --opset 17", outcome{2, "", "ends in .onnx"})
}

func TestTrainRefusesWithTheCause(t *testing.T) {
	workIn(t)
	writeGraph(t, "root.json", `x = variable {"shape": ["batch", 2]}; w = weight = -1; y = mul x w; z = sqrt y; loss = sum z`)
	for line, want := range map[string]outcome{
		"linear.json --data x=x.csv":                            {status: 2, stderr: "needs -o OUT"},
		"linear.json --data x=x.csv -o o.json --optimizer rms":  {status: 2, stderr: "one of sgd, adam, amsgrad"},
		"linear.json --data x=x.csv -o o.json --batch 0":        {status: 2, stderr: "--batch must be at least 1"},
		"linear.json --data x=x.csv -o o.json --lr fast":        {status: 2, stderr: "--lr must be a number"},
		"linear.json --data x -o o.json":                        {status: 2, stderr: "--data takes NAME=PATH"},
		"linear.json -o o.json":                                 {status: 1, stderr: "use --data NAME=PATH"},
		"linear.json --data x=x.csv -o o.json --loss y":         {status: 1, stderr: `the loss "y" must be a scalar`},
		"linear.json --data x=x.csv -o none/o.json":             {status: 1, stderr: "there is no folder none"},
		"linear.json --data x=x.csv -o o.json --freeze nothing": {status: 1, stderr: `no group "nothing"`},
		"linear.json --data x=x.csv -o o.json --resume":         {status: 1, stderr: "o.checkpoint.safetensors"},
		"root.json --data x=x.csv -o o.json":                    {status: 1, stderr: "o.nan.json: debug it with --seed 0"},
	} {
		expect(t, "train "+line, want)
	}
	expect(t, "train linear.json --data x=x.csv --beta1 0.5 --steps 0 -o w.npz",
		outcome{0, "0 steps: nothing to do\nwrote w.npz", "--beta1 has no effect"})
	expect(t, "run o.nan.json --json", outcome{stdout: scalar("loss", `"NaN"`)})
	if _, err := os.Stat("o.json"); err == nil {
		t.Error("a run that failed wrote its result")
	}
}

func writeExample(t *testing.T, name string) {
	text, err := fs.ReadFile(assets.Examples(), name)
	succeed(t, err)
	writeFile(t, name, string(text))
}

// interruptAt is cancelled once it has been asked that many times, as if by Ctrl+C in the middle of a step.
type interruptAt struct {
	context.Context
	left int
}

func (c *interruptAt) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestTrainFollowsNoLinkAtANameOfItsOwnChoosing(t *testing.T) {
	workIn(t)
	writeGraph(t, "root.json", `x = variable {"shape": ["batch", 2]}; w = weight = -1; y = mul x w; z = sqrt y; loss = sum z`)
	writeFile(t, "other.txt", "precious")
	succeed(t, os.Symlink("other.txt", "o.nan.json"))
	expect(t, "train root.json --data x=x.csv -o o.json", outcome{status: 1, stderr: "o.nan.json"})
	if got := readFile(t, "other.txt"); got != "precious" {
		t.Errorf("the link's target now holds %.40q", got)
	}
}

func TestTrainResumesAnInterruptedRunWithTheSameBits(t *testing.T) {
	workIn(t)
	writeExample(t, "spirals.json")
	const line = "train spirals.json --epochs 3 --threads 1 -o "
	decoded[trained](t, line+"whole.json", 0)

	command, f := trainCommand(), &trainFlags{out: "cut.json"}
	s := &session{ctx: t.Context(), command: command, path: "spirals.json", data: map[*model.Node]fed{}}
	succeed(t, s.load(graphFlags{device: "cpu", threads: 1}))
	trainer, err := s.newTrainer(f)
	succeed(t, err)
	defer trainer.Close()
	s.ctx = &interruptAt{t.Context(), 1000}
	if err := s.train(trainer, f); err == nil || !strings.Contains(err.Error(), "add --resume") ||
		strings.Contains(err.Error(), "step 0:") {
		t.Fatal(err)
	}
	if got := decoded[trained](t, line+"cut.json --resume", 0); got.Steps != 30 {
		t.Errorf("it ends at step %d", got.Steps)
	}
	whole, _ := os.ReadFile("whole.json")
	if cut, err := os.ReadFile("cut.json"); err != nil || !bytes.Equal(cut, whole) {
		t.Errorf("the results differ: %v", err)
	}
}

func TestTrainBindsAFolderInTheFormatOfMNIST(t *testing.T) {
	workIn(t)
	writeExample(t, "mnist-logistic.json")
	expect(t, "train mnist-logistic.json -o out.json", outcome{status: 1, stderr: "use --mnist FOLDER"})
	expect(t, "train mnist-logistic.json -o out.json --mnist .", outcome{status: 1, stderr: "no file train-images"})
	for _, set := range []string{"train", "t10k"} {
		writeFile(t, "digits/"+set+"-images-idx3-ubyte",
			"\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x1c\x00\x00\x00\x1c"+strings.Repeat("\xff", 784))
		writeFile(t, "digits/"+set+"-labels-idx1-ubyte", "\x00\x00\x08\x01\x00\x00\x00\x01\x07")
	}
	// With pixels of 1, Adam's first step moves each logit by 785 × 0.001: the right one up and the others down.
	got := decoded[trained](t, "train mnist-logistic.json -o out.json --mnist digits --steps 1", 0)
	if math.Abs(got.Loss-math.Log(10)) > 1e-5 || math.Abs(got.Validation.Loss-math.Log(1+9*math.Exp(-1.57))) > 1e-4 {
		t.Errorf("it reports %+v", got)
	}
}
