package cli

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestProfileFlags(t *testing.T) {
	workIn(t)
	for line, want := range map[string]string{
		"profile cubing.json --by op --csv p.csv --pprof p.pb.gz": "\nmul ",
		"profile cubing.json --by group":                          "\nloop ",
		"profile cubing.json --top 2":                             "and 5 more rows",
		"profile cubing.json --optimize":                          "dropped",
		"profile linear.json --fill random":                       "copy to the device",
	} {
		if got := gradwire(line); !strings.Contains(got.stdout, want) {
			t.Errorf("%s: %+v", line, got)
		}
	}
	if text := readFile(t, "p.csv"); !strings.Contains(text, "\nmul,,") || readFile(t, "p.pb.gz") == "" {
		t.Errorf("the CSV is %q, or the pprof file is empty", text)
	}
	expect(t, "profile cubing.json --by layer", outcome{2, "", "--by takes node, op, group or step"})
	expect(t, "profile linear.json", outcome{1, "", "--fill random"})
	expect(t, "profile cubing.json --csv missing/p.csv", outcome{1, "", "p.csv"})
}

func TestTheModeIsSettledUnlessItIsFedOrNamed(t *testing.T) {
	workIn(t)
	g := ops.NewGraph()
	net := train.NewNet(g)
	features := net.Layer("conv2D", "conv", g.Input("x", tensor.Float32, 2, 3, 8, 8), nil)
	doc, err := net.Document(net.Layer("batchNorm", "norm", features, nil))
	succeed(t, err)
	succeed(t, doc.Save("net.json"))
	writeFile(t, "false.csv", "0\n")
	mode := net.Mode().Node().Name()
	for flags, settled := range map[string]bool{
		"": true, "--input " + mode + "=false.csv": false, "--output norm --output " + mode: false,
	} {
		got := gradwire("profile net.json --fill random --optimize " + flags)
		if got.status != 0 || strings.Contains(got.stdout, " case ") == settled ||
			settled && !strings.Contains(got.stdout, "fused: convolution") {
			t.Errorf("%q: %+v", flags, got)
		}
	}
	type results struct {
		Outputs map[string]struct{ Value []float64 }
	}
	fused := decoded[results](t, "run net.json --fill random", 0).Outputs["norm"].Value
	plain := decoded[results](t, "run net.json --fill random --no-optimize", 0).Outputs["norm"].Value
	for i, want := range plain {
		if difference := fused[i] - want; difference > 1e-4 || difference < -1e-4 {
			t.Fatalf("element %d is %v, and %v when not optimised", i, fused[i], want)
		}
	}
}
