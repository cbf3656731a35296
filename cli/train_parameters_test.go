package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTrainListsAModelsTensorsAndLeavesSomeOut(t *testing.T) {
	fixtures := os.DirFS(repositoryFile(t, "train/testdata"))
	workIn(t)
	succeed(t, os.CopyFS(".", fixtures))
	const line = "train buffers-torchscript.onnx --inputs buffers.npz --lr 0.1 -o out.npz "
	listed := func(flags string) []string { return strings.Fields(gradwire(line + flags).stderr) }
	if words := listed("--steps 0"); !slices.Contains(words, "mean") || !slices.Contains(words, "norm2.bias") ||
		!slices.Contains(words, "--freeze") {
		t.Errorf("it says %q", words)
	}
	mean, weight := weightsIn(t, "out.npz", "mean"), weightsIn(t, "out.npz", "first.weight")
	if words := listed("--steps 2 --freeze mean --freeze norm*"); slices.Contains(words, "mean") || slices.Contains(words, "norm2.bias") {
		t.Errorf("it says %q", words)
	}
	if !slices.Equal(weightsIn(t, "out.npz", "mean"), mean) || slices.Equal(weightsIn(t, "out.npz", "first.weight"), weight) {
		t.Error("the frozen buffer moved, or the weights did not")
	}
}
