// Trainstep times steps of gradient descent on a multilayer perceptron, for bench/gpu/check.py.
//
//	trainstep ARRAYS.npz DEVICE RATE STEPS
//
// The arrays are x, labels, and then each layer's weights, as [outputs, inputs], and bias. It prints
// the median time of a step and the last step's loss, as JSON.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/ops"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: trainstep ARRAYS.npz DEVICE RATE STEPS")
	}
	arrays, _, readErr := tensorfile.ReadAll(os.Args[1])
	device, deviceErr := engine.OpenDevice(os.Args[2])
	rate, rateErr := strconv.ParseFloat(os.Args[3], 64)
	steps, stepsErr := strconv.Atoi(os.Args[4])
	if err := errors.Join(readErr, deviceErr, rateErr, stepsErr); err != nil {
		log.Fatal(err)
	}
	if len(arrays) < 4 || len(arrays)%2 != 0 || steps < 1 {
		log.Fatal("there must be x, labels, two arrays for each layer, and at least one step")
	}
	if err := train(device, arrays, rate, steps); err != nil {
		log.Fatal(err)
	}
}

func perceptron(arrays []tensorfile.Named) (loss ops.Value, parameters []ops.Value) {
	g := ops.NewGraph()
	y := g.Variable("x", arrays[0].Tensor)
	for layer := range slices.Chunk(arrays[2:], 2) {
		if parameters != nil {
			y = y.Relu()
		}
		weights, bias := g.Variable(layer[0].Name, layer[0].Tensor), g.Variable(layer[1].Name, layer[1].Tensor)
		y, parameters = y.Op("matmul", ops.Attrs{"transposeB": ops.Bool(true)}, weights).Add(bias), append(parameters, weights, bias)
	}
	return y.CrossEntropy(g.Variable("labels", arrays[1].Tensor)), parameters
}

func train(device exec.Device, arrays []tensorfile.Named, rate float64, steps int) error {
	loss, parameters := perceptron(arrays)
	gradients, err := grad.Of(loss, parameters...)
	if err != nil {
		return err
	}
	options := exec.Options{Keep: []ops.Value{loss}}
	for i, p := range parameters {
		options.Updates = append(options.Updates, exec.Update{Variable: p, Next: p.Sub(gradients[i].MulScalar(rate))})
	}
	plan, err := exec.Compile(device, options)
	if err != nil {
		return err
	}
	machine := exec.NewMachine(plan)
	defer machine.Close()
	times := make([]time.Duration, steps)
	for i := range times {
		start := time.Now()
		if err := errors.Join(machine.Start(exec.Run{}), machine.Finish(context.Background()), machine.Commit()); err != nil {
			return err
		}
		times[i] = time.Since(start)
	}
	last, err := machine.Value(loss)
	if err != nil {
		return err
	}
	slices.Sort(times)
	fmt.Printf(`{"medianMs": %v, "loss": %v}`+"\n", times[steps/2].Seconds()*1000, last.Float(0))
	return nil
}
