package cuda

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
	"github.com/gradwire/gradwire/tensor"
)

//go:embed kernels
var kernelFiles embed.FS

// source is one kernel in CUDA C: its files, with what they leave open put after the first.
type source struct {
	// entry is the kernel's name. files lists, with spaces between, those in the folder kernels that follow common.cuh.
	entry, files string
	// given comes before the files, and generated after them.
	given, generated string
}

var (
	copySource      = source{entry: "copyBox", files: "copy.cu"}
	cumsumSource    = source{entry: "cumsum", files: "team.cuh cumsum.cu"}
	depthwiseSource = source{entry: "depthwise", files: "window.cuh depthwise.cu"}
	gatherSource    = source{entry: "gather", files: "gather.cu"}
	generateSource  = source{entry: "generate", files: "generate.cu"}
	matmulSource    = source{entry: "matmul", files: "matmul.cu"}
	mergeSource     = source{entry: "merge", files: "merge.cu"}
	nonFiniteSource = source{entry: "nonFinite", files: "cast.cuh nonfinite.cu"}
	normalizeSource = source{entry: "normalize", files: "team.cuh normalize.cu"}
	patchesSource   = source{entry: "patches", files: "window.cuh patches.cu"}
	pointwiseSource = source{entry: "pointwise", files: "cast.cuh functions.cuh"}
	poolSource      = source{entry: "pool", files: "window.cuh pool.cu"}
	reduceSource    = source{entry: "reduce", files: "team.cuh reduce.cu"}
	scatterSource   = source{entry: "scatter", files: "scatter.cu"}
	transposeSource = source{entry: "transpose", files: "transpose.cu"}
	verifySource    = source{entry: "verify", files: "verify.cu"}
)

func (s source) with(definitions ...string) source {
	s.given += strings.Join(definitions, "")
	return s
}

func alias(name string, dtype tensor.DType) string {
	return "typedef " + cType(dtype) + " " + name + ";\n"
}

func constant(name string, value int) string {
	return fmt.Sprintf("constexpr int %s = %d;\n", name, value)
}

func macro(name, value string) string { return "#define " + name + " " + value + "\n" }

func (s source) text() (string, error) {
	var text strings.Builder
	for i, name := range strings.Fields("common.cuh " + s.files) {
		file, err := kernelFiles.ReadFile("kernels/" + name)
		if err != nil {
			return "", err
		}
		if text.Write(file); i == 0 {
			text.WriteString(s.given)
		}
	}
	return text.String() + s.generated, nil
}

// functions compiles and loads each source once.
type functions struct {
	d        *device
	compiler driver.Compiler
	// folder is the disk cache, or empty if there is none.
	folder string

	// mutex is held through a compilation, which therefore holds up other compilations, but no launches.
	mutex  sync.Mutex
	loaded map[source]driver.Function
}

func newFunctions(d *device, compiler driver.Compiler) *functions {
	f := &functions{d: d, compiler: compiler, loaded: map[source]driver.Function{}}
	if cache, err := os.UserCacheDir(); err == nil {
		f.folder = filepath.Join(cache, "gradwire", "cuda")
	}
	return f
}

func (f *functions) get(s source) (driver.Function, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	function, known := f.loaded[s]
	if known {
		return function, nil
	}
	text, err := s.text()
	if err != nil {
		return 0, err
	}
	image, err := f.image(text)
	if err != nil {
		return 0, err
	}
	if err := f.d.do(func() (err error) {
		function, err = f.d.context.Load(image, s.entry)
		return err
	}); err != nil {
		return 0, fmt.Errorf("its kernel did not load: %w", err)
	}
	f.loaded[s] = function
	return function, nil
}

// image compiles text unless the cache has it. An entry starts with its checksum, so one that was cut short is made again.
func (f *functions) image(text string) ([]byte, error) {
	if f.folder == "" {
		return f.compiler.Compile(text)
	}
	path := filepath.Join(f.folder, fmt.Sprintf("%x", sha256.Sum256([]byte(f.compiler.Identity()+"\n"+text))))
	if entry, err := os.ReadFile(path); err == nil && len(entry) > sha256.Size {
		if sum := sha256.Sum256(entry[sha256.Size:]); bytes.HasPrefix(entry, sum[:]) {
			return entry[sha256.Size:], nil
		}
	}
	image, err := f.compiler.Compile(text)
	if err == nil && os.MkdirAll(f.folder, 0o700) == nil {
		sum := sha256.Sum256(image)
		_ = os.WriteFile(path, append(sum[:], image...), 0o600) // without the cache the next start is only slower
	}
	return image, err
}
