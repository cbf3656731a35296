package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestTrainingInPlaceWritesWhatChangedAndOffersToClean(t *testing.T) {
	workIn(t)
	doc := doctest.Parse(t, "body = variable; head = weight; a = sum body; b = sum head; loss = add a b; out loss")
	doc.Nodes[0].Value = model.TensorLiteral(tensor.Zeros(tensor.Float32, 100_000))
	doc.Nodes[1].Value = model.TensorLiteral(tensor.Zeros(tensor.Float32, 5000))
	succeed(t, doc.Save("net.json"))
	for step := range 3 {
		got := gradwire("train net.json --loss loss --optimizer sgd --lr 1 --steps 1 -o net.json")
		if got.status != 0 || strings.Contains(got.stderr, "run 'gradwire clean net.json'") != (step > 0) {
			t.Fatalf("step %d gave %+v", step, got)
		}
	}
	listed := decoded[cleanReport](t, "clean . --dry-run", 0)
	if len(listed.Unused) != 2 || len(listed.Removed) > 0 || listed.Unused[0].Bytes > 21_000 {
		t.Fatalf("a dry run gave %+v", listed)
	}
	if got := gradwire("clean net.json"); strings.Count(got.stdout, "removed weights-") != 2 {
		t.Errorf("got %+v", got)
	}
	expect(t, "clean .", outcome{0, "no weights file is unused", ""})
	expect(t, "run net.json --json", outcome{0, scalar("loss", "-15000"), ""})
	expect(t, "clean absent", outcome{1, "", "there is no folder absent"})
}

func TestADamagedWeightsFileOfVersion1IsRefused(t *testing.T) {
	workInVersion1(t)
	names, err := filepath.Glob("weights-*")
	succeed(t, err)
	data := []byte(readFile(t, names[0]))
	data[len(data)-2] ^= 1
	succeed(t, os.WriteFile(names[0], data, 0o600))
	expect(t, "run graph.json", outcome{1, "", names[0] + " is damaged"})
}
