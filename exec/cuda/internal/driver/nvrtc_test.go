//go:build cuda

package driver_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
)

// realCompiler returns NVIDIA's own NVRTC, which needs no GPU.
func realCompiler(t *testing.T, capability int) driver.Compiler {
	t.Setenv("GRADWIRE_CUDA_LIBRARIES", os.Getenv("STANDIN_REAL_NVRTC"))
	compiler, err := driver.NewCompiler(13000, driver.GPU{Capability: capability})
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}

func read(t *testing.T, pattern string) (texts []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

var entry = regexp.MustCompile(`(?m)^KERNEL\(\w+`)

// TestEveryKernelCompiles takes the sources that the stand-in has been given, so it runs after the back end's tests.
func TestEveryKernelCompiles(t *testing.T) {
	sources := read(t, filepath.Join(os.Getenv("STANDIN_KERNELS"), "*.cu"))
	all := strings.Join(sources, "")
	for _, file := range read(t, "../../kernels/*") {
		if !strings.Contains(all, file) {
			t.Fatalf("no test has used the file that starts %q: run `make test-cuda`", file[:80])
		}
	}
	batches := inBatches(sources, read(t, "../../kernels/*.cuh"))
	for _, capability := range []int{75, 90} {
		t.Run("sm_"+strconv.Itoa(capability), func(t *testing.T) { compileAll(t, realCompiler(t, capability), batches) })
	}
	t.Logf("there are %d kernels", len(sources))
}

func compileAll(t *testing.T, compiler driver.Compiler, sources []string) {
	work := make(chan string)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for source := range work {
				if image, err := compiler.Compile(source); err != nil || !bytes.HasPrefix(image, []byte("\x7fELF")) {
					t.Errorf("there is no cubin: %v", err)
				}
			}
		})
	}
	for _, source := range sources {
		work <- source
	}
	close(work)
	workers.Wait()
}

// inBatches joins sources, each in a namespace, since starting NVRTC costs more than a small kernel does.
// The first of each name stays exactly as the back end wrote it.
func inBatches(sources, headers []string) (batches []string) {
	const batchSize = 40
	var common string
	for _, header := range headers {
		if strings.HasPrefix(sources[0], header) {
			common = header
		}
	}
	seen, batch, count := map[string]bool{}, common, 0
	for i, source := range sources {
		name := entry.FindString(source)
		own, current := strings.CutPrefix(source, common)
		if !seen[name] || !current {
			seen[name], batches = true, append(batches, source)
			continue
		}
		suffix := "_" + strconv.Itoa(i)
		batch += "namespace n" + suffix + " {\n" + strings.Replace(own, name, name+suffix, 1) +
			"}\n#undef OP\n#undef RULE\n#undef REDUCER\n#undef COMBINE\n"
		if count++; count%batchSize == 0 {
			batches, batch = append(batches, batch), common
		}
	}
	if batch != common {
		batches = append(batches, batch)
	}
	return batches
}

const smallKernel = `extern "C" __global__ void one(float *x) { *x = 1; }`

func TestAGPUNewerThanNVRTCGetsPTX(t *testing.T) {
	image, err := realCompiler(t, 990).Compile(smallKernel)
	if err != nil || !bytes.Contains(image, []byte(".entry one")) || !bytes.HasSuffix(image, []byte{0}) {
		t.Errorf("got %q and %v", image, err)
	}
}

func TestAnErrorCarriesTheLog(t *testing.T) {
	if _, err := realCompiler(t, 90).Compile(strings.Replace(smallKernel, "1", "missing", 1)); err == nil ||
		!strings.Contains(err.Error(), `"missing" is undefined`) {
		t.Errorf("the error is %v", err)
	}
}
