// Command speed times the CPU engine beside ONNX Runtime and PyTorch, and prints the ratios of median times.
//
// The two take turns on the same inputs and number of threads, so that both meet
// the same load. scripts/bench-peers starts it in the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

const (
	threads = 2
	// cache holds each row's model and inputs.
	cache = ".cache/speed"
)

// row is a line of the table.
type row struct {
	name string
	// model names the row's files, and peer what it is compared with.
	model, peer string
	// mark is the highest ratio that passes.
	mark    float64
	measure func(b *bench, r row) (result, error)
}

type result struct {
	ours, theirs string
	ratio        float64
}

const (
	pytorch     = "pytorch"
	onnxRuntime = "onnxruntime"
)

func timed(name, peer string, mark float64) row {
	return row{name, name, peer, mark, (*bench).compareTimes}
}

var rows = []row{
	timed("matmul", pytorch, 1),
	timed("resnet18", onnxRuntime, 1),
	timed("resnet50", onnxRuntime, 1.1),
	timed("encoder", onnxRuntime, 1.1),
	timed("encoder-dynamo", onnxRuntime, 1.1),
	timed("mobilenet", onnxRuntime, 1.5),
	timed("resnext", onnxRuntime, 1.5),
	timed("efficientnet", onnxRuntime, 1.5),
	timed("gpt", onnxRuntime, 1.5),
	timed("gpt-dynamo", onnxRuntime, 1.5),
	timed("lstm", onnxRuntime, 1.5),
	timed("gru", onnxRuntime, 1.5),
	timed("gradients", pytorch, 0.7),
	timed("chain", pytorch, 0.3),
	timed("loop", onnxRuntime, 0.1),
	{"memory", "resnet50", onnxRuntime, 1, (*bench).comparePeaks},
	{"batch", "resnet50", "batch of 1", 11, (*bench).compareBatches},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run() error {
	var chosen []row
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	flag.Func("only", "measure this `ROW` (repeatable): "+strings.Join(names, ", "), func(name string) error {
		i := slices.Index(names, name)
		if i < 0 {
			return errors.New("there is no such row")
		}
		chosen = append(chosen, rows[i])
		return nil
	})
	b := &bench{ctx: context.Background()}
	flag.DurationVar(&b.duration, "time", 3*time.Second, "about how long to time each row")
	flag.BoolVar(&b.steps, "steps", false, "print the time of each kind of step above its row")
	peakOf := flag.String("peak-of", "", "only run this `MODEL`, and print the most bytes held: the memory row does so in a new process")
	if flag.Parse(); flag.NArg() > 0 {
		return fmt.Errorf("unexpected %q: name a row with --only", flag.Arg(0))
	}
	if *peakOf != "" {
		return printPeak(b.ctx, *peakOf)
	}
	if chosen == nil {
		chosen = rows
	}
	return b.printTable(chosen)
}

// printTable fails only for a row that cannot be measured or whose outputs disagree. Speed varies too much to fail on.
func (b *bench) printTable(chosen []row) (failures error) {
	const layout = "%-16s%12s%12s  %-13s%7s%7s  %s\n"
	fmt.Printf("%s each\n"+layout, humanize.Count(threads, "thread"), "row", "Gradwire", "peer", "", "ratio", "mark", "")
	for _, r := range chosen {
		got, err := b.measure(r)
		ratio, verdict := fmt.Sprintf("%.2f", got.ratio), "ok"
		switch {
		case err != nil:
			failures, ratio, verdict = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err)), "", "FAILED"
		case got.ratio > r.mark:
			verdict = "missed"
		}
		fmt.Printf(layout, r.name, got.ours, got.theirs, r.peer, ratio, fmt.Sprint(r.mark), verdict)
	}
	return failures
}
