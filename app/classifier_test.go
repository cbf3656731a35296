package app

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	fashionImages = "/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz"
	fashionLabels = "/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz"

	batch, pixels, classes = 100, 784, 10
)

// TestClassifierFromAnEmptyCanvas does the main job with real mouse and key events.
func TestClassifierFromAnEmptyCanvas(t *testing.T) {
	u := startUser(t, 1600, 900)
	u.press("Linear classifier")
	u.untilStatus("Ran 8 steps")
	u.shoot("1-example")

	u.Key("ctrl+n")
	u.untilStatus("0 nodes")
	u.shoot("2-empty")

	u.add("variable", "images", 110, 80)
	u.press(feedText)
	u.untilShown("Feed images")
	u.submit(fashionImages)
	u.untilShown("u8[10000,28,28]")
	u.fill("rows", "200:300")
	u.fill("reshape", "-1, 784")
	u.fill("scale", "1/255")
	u.shoot("3-feed")
	u.Key("Return")
	u.untilType("images", "f32[100,784]")

	u.add("variable", "labels", 530, 340)
	u.press(feedText)
	u.untilShown("Feed labels")
	u.submit(fashionLabels)
	u.untilShown("u8[10000]")
	u.submit("200:300")
	u.untilType("labels", "u8[100]")

	parameter := func(name, shape string, x, y float32) {
		u.add("variable", name, x, y)
		u.fill("shape", shape)
		u.Key("Return")
		u.clickAt(u.text("trainable").AddXY(u.text("float32").X-u.text("trainable").X-20, 0))
		u.press("Zeros")
	}
	parameter("weights", "784, 10", 110, 220)
	parameter("bias", "12", 320, 300)
	u.add("matmul", "scores", 320, 140)
	u.add("add", "logits", 530, 170)
	u.add("softmax", "probs", 760, 90)
	u.add("crossEntropy", "loss", 760, 330)
	u.wire("images", "scores", 0)
	u.wire("weights", "scores", 1)
	u.wire("scores", "logits", 0)
	u.wire("bias", "logits", 1)
	u.wire("logits", "probs", 0)
	u.wire("logits", "loss", 0)
	u.wire("labels", "loss", 1)

	seen := u.until("one problem", func(s screen) bool { return strings.HasSuffix(s.Status, "1 problem") })
	if logits := seen.Nodes["logits"]; !logits.Wrong || !strings.Contains(logits.Message, "[100,10] and [12]") || seen.Nodes["loss"].Wrong {
		t.Fatalf("logits alone should be red, for its shapes: %+v", seen.Nodes)
	}
	u.Key("F5")
	u.until("the valid part to run", func(s screen) bool { return s.Nodes["scores"].Time != "" })
	u.pick("bias")
	u.shoot("4-shape-error")
	u.fill("shape", "10")
	u.Key("Return")
	u.untilType("loss", "f32[]")

	u.press("∇ Gradient")
	u.untilShown("weights   f32[784,10]")
	u.shoot("5-gradient-dialog")
	u.press("Derive")
	u.untilType("dloss/dweights", "f32[784,10]")
	u.pick("logits")
	u.Key("ctrl+z")
	u.untilStatus("  8 nodes")
	u.Key("ctrl+shift+z")
	u.untilType("dloss/dbias", "f32[10]")
	u.shoot("6-gradient")

	u.pick("logits")
	u.Key("F9", "F5")
	u.until("the breakpoint", func(s screen) bool { return s.Nodes["logits"].Paused && s.Nodes["logits"].Time == "" })
	u.shoot("7-breakpoint")
	u.Key("F10")
	u.until("a step", func(s screen) bool { return s.Nodes["probs"].Paused && s.Nodes["logits"].Time != "" })
	u.press("→ Step")
	u.untilStatus("Paused at loss")
	u.open("probs")
	u.untilShown("f32[100,10] · 3.9 KiB · cpu")
	u.untilShown("0.100")
	u.shoot("8-buffer")

	u.press(continueText)
	u.untilStatus("Ran ")
	u.pick("weights")
	u.press("Gradient")
	u.untilShown("f32[784,10] · 30.6 KiB · cpu")
	u.press("Heat map")
	u.press("◷ Profile")
	u.untilStatus("A run takes")
	u.shoot("9-profile")

	saved := filepath.Join(t.TempDir(), "fashion.json")
	u.Key("ctrl+s")
	u.untilShown("Save the graph")
	u.Key("ctrl+a")
	u.submit(saved)
	u.WaitFor("the title", func() bool { return u.Title() == "fashion.json — Gradwire" })
	u.shoot("10-saved")
	u.Key("ctrl+q")
	waitForExit(t, u)
	if output := u.Output(); output != "" {
		t.Errorf("the program wrote %q", output)
	}
	checkClassifier(t, saved, u.Home)
}

// checkClassifier compares `gradwire run` with the closed form. With zero weights
// each class has probability 1/10, so the gradient for the logits is (1/10 - onehot)/N.
func checkClassifier(t *testing.T, graph, home string) {
	command := program(t, "run", graph, "--json")
	command.Env = append(command.Env, "HOME="+home, "XDG_CONFIG_HOME="+filepath.Join(home, ".config"))
	command.Stderr = os.Stderr
	printed, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var result struct {
		Outputs map[string]struct{ Value []float64 }
	}
	if err := json.Unmarshal(printed, &result); err != nil {
		t.Fatal(err)
	}

	const firstRow = 200
	images, labels := gunzip(t, fashionImages)[16+firstRow*pixels:], gunzip(t, fashionLabels)[8+firstRow:]
	weights, bias := make([]float64, pixels*classes), make([]float64, classes)
	for row := range batch {
		for class := range classes {
			slope := 1.0 / classes / batch
			if int(labels[row]) == class {
				slope -= 1.0 / batch
			}
			bias[class] += slope
			for pixel := range pixels {
				weights[pixel*classes+class] += slope * float64(images[row*pixels+pixel]) / 255
			}
		}
	}
	for name, want := range map[string][]float64{"loss": {math.Ln10}, "dloss/dweights": weights, "dloss/dbias": bias} {
		got := result.Outputs[name].Value
		if len(got) != len(want) {
			t.Fatalf("%s has %d elements, want %d", name, len(got), len(want))
		}
		for i := range want {
			if math.Abs(got[i]-want[i]) > 1e-6 {
				t.Fatalf("%s[%d] = %v, want %v", name, i, got[i], want[i])
			}
		}
	}
}

func gunzip(t *testing.T, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err, "(make test installs it)")
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
