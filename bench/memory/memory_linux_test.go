// Package memory measures the time and the memory that the real programs take for a large float16 model, and fails if a target is missed.
package memory

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/internal/test/xtest"
)

const (
	cache    = "../../.cache/memory"
	megabyte = 1e6
	// allowance is the memory that counts as the program's own.
	allowance           = 100 * megabyte
	openShare, runShare = 0.2, 1.5
	longestOpening      = 3 * time.Second
	largestAutosave     = 5 * megabyte
)

func execute(b *testing.B, name string, args ...string) *os.ProcessState {
	b.Helper()
	command := exec.CommandContext(b.Context(), name, args...)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", command, err, output)
	}
	return command.ProcessState
}

// languageModel returns the path and the size of a model, which it writes if the cache lacks it.
func languageModel(b *testing.B, width, layers int) (string, float64) {
	path, err := filepath.Abs(fmt.Sprintf("%s/model-%d-%d.onnx", cache, width, layers))
	testgraph.Must(b, err)
	if _, err := os.Stat(path); err != nil {
		testgraph.Must(b, os.MkdirAll(cache, 0o700))
		execute(b, "../../scripts/peers-python", "model.py", path+".part", fmt.Sprint(width), fmt.Sprint(layers))
		testgraph.Must(b, os.Rename(path+".part", path))
	}
	info, err := os.Stat(path)
	testgraph.Must(b, err)
	return path, float64(info.Size())
}

// judge reports a peak of resident memory, in which the pages of a mapped file count once they have been read.
func judge(b *testing.B, peak, own, file, mostShare float64) {
	share := max(peak-own, 0) / file
	b.ReportMetric(peak/megabyte, "peak-MB")
	if b.ReportMetric(share, "x-file"); share > mostShare {
		b.Errorf("%.0f MB is %.2f times the file beyond %.0f MB, and the target is %v", peak/megabyte, share, own/megabyte, mostShare)
	}
}

func judgeOpening(b *testing.B, took time.Duration) {
	if b.ReportMetric(float64(took), "ns/op"); took > longestOpening {
		b.Errorf("it took %v, and the target is %v", took, longestOpening)
	}
}

func command(b *testing.B, program string, args ...string) (took time.Duration, peak float64) {
	began := time.Now()
	state := execute(b, program, args...)
	return time.Since(began), 1024 * float64(state.SysUsage().(*syscall.Rusage).Maxrss)
}

// window opens a model, moves a node, and waits for the autosave. The time includes starting the X server.
func window(b *testing.B, program, model string) (took time.Duration, peak, autosaved float64) {
	process := exec.Command(program, model)
	began := time.Now()
	p := xtest.StartWith(b, xtest.Options{Width: 1280, Height: 720}, process)
	defer p.Kill()
	p.WaitFor("the model", func() bool { return strings.HasPrefix(p.Title(), filepath.Base(model)) })
	took = time.Since(began)

	p.Settle()
	p.Key("Right", "shift+Right")
	p.WaitFor("the autosave", func() bool {
		var moved bool
		autosaved = 0
		_ = filepath.WalkDir(p.Home, func(path string, entry fs.DirEntry, err error) error { // files come and go
			if err == nil && !entry.IsDir() && strings.Contains(path, "/autosave/") {
				text, _ := os.ReadFile(path)
				autosaved, moved = autosaved+float64(len(text)), moved || strings.Contains(string(text), `"unsaved":true`)
			}
			return nil
		})
		return moved
	})
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid))
	testgraph.Must(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	testgraph.Must(b, err)
	return took, 1024 * peak, autosaved
}

// BenchmarkLanguageModel measures once whatever b.N is, so run it with -benchtime 1x.
func BenchmarkLanguageModel(b *testing.B) {
	program := filepath.Join(b.TempDir(), "gradwire")
	execute(b, "go", "build", "-o", program, "../..")
	// With no GPU, the window draws with a software OpenGL that takes more than the allowance by itself.
	tiny, _ := languageModel(b, 64, 1)
	_, ownInWindow, _ := window(b, program, tiny)
	for _, shape := range []struct{ width, layers int }{{768, 7}, {2048, 14}} {
		model, size := languageModel(b, shape.width, shape.layers)
		name := fmt.Sprintf("%.0fMB/", size/megabyte)
		b.Run(name+"check", func(b *testing.B) {
			took, peak := command(b, program, "check", model)
			judgeOpening(b, took)
			judge(b, peak, allowance, size, openShare)
		})
		b.Run(name+"run", func(b *testing.B) {
			took, peak := command(b, program, "run", model, "--fill", "random")
			b.ReportMetric(float64(took), "ns/op")
			judge(b, peak, allowance, size, runShare)
		})
		b.Run(name+"window", func(b *testing.B) {
			took, peak, autosaved := window(b, program, model)
			judgeOpening(b, took)
			judge(b, peak, max(allowance, ownInWindow), size, openShare)
			b.ReportMetric(ownInWindow/megabyte, "tiny-model-MB")
			if b.ReportMetric(autosaved/megabyte, "autosave-MB"); autosaved > largestAutosave {
				b.Errorf("the autosave takes %.1f MB", autosaved/megabyte)
			}
		})
	}
}
