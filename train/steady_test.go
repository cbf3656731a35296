//go:build !race

// Under the race detector sync.Pool drops at random the working memory that the kernels keep in it.

package train_test

import (
	"testing"

	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// The loss is a plain sum, so that this counts the trainer and not the kernels of argmax and oneHot.
func TestAStepAllocatesNothing(t *testing.T) {
	options := noisyOptions()
	options.Device, options.Settings["batch"] = cpu.New(1), ops.Int(100)
	doc := noisyNet().Edit(nil, func(top *model.Body) {
		top.Nodes[top.Index("loss")] = &model.Node{ID: "loss", Op: "sum", Inputs: []model.Ref{{Node: "logits"}}}
	})
	trainer, ctx := start(t, doc, options), t.Context()
	advance(t, trainer, 4)
	if count := testing.AllocsPerRun(20, func() { must(trainer.Step(ctx)) }); count > 0 {
		t.Errorf("a step allocates %v times", count)
	}
}
