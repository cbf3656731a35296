package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func Example() {
	g := ops.NewGraph()
	x := g.InputDims("x", tensor.Float32, ops.Dim{Name: "batch"}, ops.Dim{Size: 2})
	labels := g.InputDims("labels", tensor.Int32, ops.Dim{Name: "batch"})
	net := train.NewNet(g)
	logits := net.Dense("logits", net.Dense("hidden", x, 8, "tanh"), 2, "none")
	doc, err := net.Document(logits, logits.CrossEntropy(labels).Named("loss"))
	if err != nil {
		log.Fatal(err)
	}

	xor := map[string]*tensor.Tensor{
		"x":      tensor.Must(tensor.New([]float32{0, 0, 0, 1, 1, 0, 1, 1}, 4, 2)),
		"labels": tensor.Vector[int32](0, 1, 1, 0),
	}
	trainer, err := train.New(doc, train.Options{
		Data: xor, Validation: xor,
		Settings: ops.Attrs{"optimizer": ops.Text("adam"), "lr": ops.Float(0.05), "epochs": ops.Int(100)},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer trainer.Close()
	if err := trainer.Run(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	metrics, err := trainer.Validate(context.Background())
	fmt.Println(metrics.Accuracy, err)
	// Output: 1 <nil>
}

// describe runs a network on blank images, and counts the numbers that it trains.
func describe(images, logits ops.Value) {
	feeds := engine.Feeds{images: tensor.Zeros(tensor.Float32, images.Type().Shape...)}
	results, err := engine.Evaluate(context.Background(), feeds, logits)
	if err != nil {
		log.Fatal(err)
	}
	count := 0
	for _, n := range ops.Sort(logits) {
		if n.Op() == "variable" && n.Call().Bool("trainable") {
			count += n.Stored().Len()
		}
	}
	fmt.Println(results[0].Shape(), "logits from", count, "parameters")
}

func ExampleNet_VGG() {
	g := ops.NewGraph()
	images := g.Input("images", tensor.Float32, 1, 3, 32, 32)
	describe(images, train.NewNet(g).VGG("vgg", images,
		train.VGGOptions{Depth: 11, Classes: 10, Hidden: 512, BatchNorm: true, Dropout: 0.5}))
	// Output: [1,10] logits from 9753674 parameters
}

func ExampleNet_WideResNet() {
	g := ops.NewGraph()
	images := g.Input("images", tensor.Float32, 1, 3, 32, 32)
	describe(images, train.NewNet(g).WideResNet("wrn", images, train.WideResNetOptions{Depth: 16, Width: 4, Classes: 10, Dropout: 0.3}))
	// Output: [1,10] logits from 2748890 parameters
}
