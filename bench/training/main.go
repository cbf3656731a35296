// Command training trains the built-in CNN on data in MNIST's format, and times its steps beside PyTorch's. Run scripts/bench-training.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/train"
)

var (
	folder  = flag.String("data", "/usr/share/datasets/fashion-mnist", "a `folder` in MNIST's format")
	steps   = flag.Int("steps", 0, "stop after this many steps, in place of five epochs, and do not judge accuracy")
	threads = flag.Int("threads", runtime.NumCPU(), "threads for both")
)

// The targets.
const (
	leastAccuracy = 0.88
	mostTimeShare = 0.7
	mostGrowth    = 0.05
)

type result struct {
	stepMs, accuracy float64
	// resident has the process's memory after the first fifth of the steps, and at the end.
	resident [2]int64
}

func resident() int64 {
	self := process.Process{Pid: int32(os.Getpid())}
	info, err := self.MemoryInfo()
	if err != nil {
		log.Fatal(err)
	}
	return int64(info.RSS)
}

func newTrainer() (*train.Trainer, error) {
	text, _ := fs.ReadFile(assets.Examples(), "mnist-cnn.json") // Decode reports nothing read
	doc, err := model.Decode(text, "")
	if err == nil {
		doc, _, err = dataset.BindMNIST(doc, *folder)
	}
	if err != nil {
		return nil, err
	}
	options := train.Options{AllowFiles: true, Device: cpu.New(*threads)}
	if *steps > 0 {
		options.Settings = ops.Attrs{"steps": ops.Int(*steps)}
	}
	return train.New(doc, options)
}

func ours(ctx context.Context) (r result, count int, err error) {
	trainer, err := newTrainer()
	if err != nil {
		return r, 0, err
	}
	defer trainer.Close()
	memory.Reclaim() // what reading the files left
	count = trainer.Progress().Steps
	times := make([]time.Duration, count)
	for i := range times {
		began := time.Now()
		if _, err := trainer.Step(ctx); err != nil {
			return r, 0, err
		}
		if times[i] = time.Since(began); i == count/5 {
			r.resident[0] = resident()
		}
	}
	slices.Sort(times)
	r.stepMs, r.resident[1] = times[count/2].Seconds()*1000, resident()
	test, err := trainer.Validate(ctx)
	r.accuracy = test.Accuracy
	return r, count, err
}

func theirs(ctx context.Context, count int) (r result, err error) {
	command := exec.CommandContext(ctx, "scripts/peers-python", "bench/training/pytorch.py",
		*folder, strconv.Itoa(count), strconv.Itoa(*threads))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err == nil {
		_, err = fmt.Sscan(strings.TrimSpace(string(output)), &r.stepMs, &r.accuracy)
	}
	return r, err
}

func run(ctx context.Context) error {
	gradwire, count, err := ours(ctx)
	if err != nil {
		return err
	}
	torch, err := theirs(ctx, count)
	if err != nil {
		return fmt.Errorf("PyTorch: %w", err)
	}
	share, growth := gradwire.stepMs/torch.stepMs, float64(gradwire.resident[1])/float64(gradwire.resident[0])-1
	fmt.Printf("%d steps on %d threads   Gradwire   PyTorch\n", count, *threads)
	fmt.Printf("median step, ms        %8.1f  %8.1f   %.2f of PyTorch's\n", gradwire.stepMs, torch.stepMs, share)
	fmt.Printf("test accuracy, %%       %8.1f  %8.1f\n", 100*gradwire.accuracy, 100*torch.accuracy)
	fmt.Printf("resident memory        %s after a fifth, %s at the end\n", humanize.Bytes(gradwire.resident[0]),
		humanize.Bytes(gradwire.resident[1]))
	if *steps == 0 && !(gradwire.accuracy >= leastAccuracy) {
		err = fmt.Errorf("the accuracy is under %v", leastAccuracy)
	}
	if share > mostTimeShare {
		err = errors.Join(err, fmt.Errorf("a step takes more than %v of PyTorch's time", mostTimeShare))
	}
	if growth > mostGrowth {
		err = errors.Join(err, fmt.Errorf("memory grew by %.0f%%", 100*growth))
	}
	return err
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
