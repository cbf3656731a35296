//go:build !race

package cli

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/graphfile"
)

const restrictionVariable = "GRADWIRE_TEST_RESTRICTION"

// restrictions are what a child process can put on itself. The race detector needs more address space than "memory" leaves.
var restrictions = map[string]func() error{
	"memory": func() error {
		var pages uint64
		statm, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(statm), &pages); err != nil {
			return err
		}
		most := pages*uint64(os.Getpagesize()) + 640<<20
		defer memory.Confine()
		return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: most, Max: most})
	},
	"none": func() error { return nil },
	"disk": func() error { return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16, Max: 16}) },
	"user": func() error {
		const nobody = 65534
		if os.Getuid() != 0 {
			return nil
		}
		return syscall.Setuid(nobody)
	},
}

// A child runs its arguments as the program does, in place of the tests.
func TestMain(m *testing.M) {
	restrict := restrictions[os.Getenv(restrictionVariable)]
	if restrict == nil {
		os.Exit(m.Run())
	}
	if err := restrict(); err != nil {
		panic(err)
	}
	Main(func(path string) (err error) {
		if path != "" {
			_, _, err = graphfile.Open(context.Background(), path, nil)
		}
		return err
	})
}

func expectRefusal(t *testing.T, restriction, line, message string) {
	t.Helper()
	program, err := os.Executable()
	succeed(t, err)
	child := exec.CommandContext(t.Context(), program, strings.Fields(line)...)
	child.Env = append(os.Environ(), restrictionVariable+"="+restriction, "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1")
	output, _ := child.CombinedOutput() // the status is checked
	if child.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte(message)) {
		t.Errorf("gradwire %s: %v with %.400q, want %q", line, child.ProcessState, output, message)
	}
}

func TestGraphsPastALimitAreRefusedUnderAMemoryCap(t *testing.T) {
	workIn(t)
	many, loop := strings.Repeat, `{"id": "l", "op": "while", "body": {"nodes": [`
	for nodes, message := range map[string]string{
		many("{},", limits.Nodes) + "{}":                                                          "more than 4000000 nodes",
		many(`{"id": "a"},`, 1_000_000) + "{}":                                                    "of memory",
		`{"id": "a", "inputs": [` + many(`"",`, 10_000_000) + `""]}`:                              "of memory",
		many("[", 1_000_000):                                                                      "nested more than 10000 deep",
		many(loop, limits.BodyNesting+1) + many("]}}", limits.BodyNesting+1):                      "nested more than 64 deep",
		`{"id": "a", "op": "constant", "value": ` + many("[", 33) + many("]", 33) + "}":           "at most 32 axes",
		`{"id": "a", "op": "constant", "value": 1, "attrs": {"shape": [1000000, 1000000]}}`:       "memory",
		`{"id": "a", "op": "constant", "value": 1, "attrs": {"shape": [4294967296, 4294967296]}}`: "too big",
	} {
		writeFile(t, "g.json", graphOf(nodes, ""))
		expectRefusal(t, "memory", "run g.json", message)
	}
}

func TestModelsPastALimitAreRefusedUnderAMemoryCap(t *testing.T) {
	workIn(t)
	// Each function calls the next twice, so the first stands for 2^depth operators.
	doubling := func(depth int, last string) string {
		call := func(callee, in, out string) string { return field(1, in) + field(2, out) + field(4, callee) }
		text := modelOf(field(1, call("f0", "", "y")))
		for i := range depth {
			next := map[bool]string{true: last, false: fmt.Sprint("f", i+1)}[i == depth-1]
			text += field(25, field(1, fmt.Sprint("f", i))+field(4, "a")+field(5, "c")+field(7, call(next, "a", "b"))+
				field(7, call(next, "b", "c")))
		}
		return text
	}
	nested := ""
	for range limits.ModelNesting {
		nested = field(1, field(5, field(6, nested)))
	}
	for text, message := range map[string]string{
		doubling(40, "Neg"): "functions expanded it has more than 4000000 nodes",
		doubling(19, "Neg"): "of memory",
		doubling(3, "f0"):   "calls itself",
		modelOf(nested):     "nested more than 32 deep",
		modelOf(strings.Repeat(field(1, ""), limits.Nodes+1)):                        "more than 4000000 nodes",
		modelOf(field(1, field(5, field(8, strings.Repeat("\x00", 80<<20))))):        "of memory",
		modelOf(field(5, field(1, strings.Repeat("\x01", 33))+floatElements)):        "at most 32 axes",
		modelOf(field(5, field(1, strings.Repeat("\xc0\x84\x3d", 2))+floatElements)): "damaged",
	} {
		writeFile(t, "m.onnx", text)
		expectRefusal(t, "memory", "run m.onnx", message)
	}
}

func npyOf(shape string) string {
	header := "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }\n"
	return "\x93NUMPY\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(header)))) + header
}

// npzOf holds copies of an array of 8 MB of zeros, which is compressed once.
func npzOf(t *testing.T, copies int) string {
	var one, all bytes.Buffer
	archive := zip.NewWriter(&one)
	member, err := archive.Create("a.npy")
	succeed(t, err)
	_, err = member.Write(append([]byte(npyOf("2000000,")), make([]byte, 8_000_000)...))
	succeed(t, err)
	succeed(t, archive.Close())
	packed, err := zip.NewReader(bytes.NewReader(one.Bytes()), int64(one.Len()))
	succeed(t, err)
	archive = zip.NewWriter(&all)
	for i := range copies {
		packed.File[0].Name = fmt.Sprint(i, ".npy")
		succeed(t, archive.Copy(packed.File[0]))
	}
	succeed(t, archive.Close())
	return all.String()
}

// gzipOf unpacks to so many times 16 MiB of zeros.
func gzipOf(t *testing.T, members int) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(make([]byte, 16<<20))
	succeed(t, err)
	succeed(t, writer.Close())
	return strings.Repeat(packed.String(), members)
}

func pngOf(width, height uint32) string {
	chunk := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("IHDR"), width), height), 8, 2, 0, 0, 0)
	return "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d" + string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)))
}

func TestDataPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	workIn(t)
	const header = `{"x": {"dtype": "F32", "shape": [1000000, 1000000], "data_offsets": [0, 0]}}`
	for name, c := range map[string]struct{ contents, message string }{
		"vast.npy":         {npyOf("1000000, 1000000"), "cut off"},
		"deep.npy":         {npyOf(strings.Repeat("1, ", 33)), "at most 32 axes"},
		"vast.safetensors": {string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header, "damaged"},
		"bomb.npz":         {npzOf(t, 300), "unpacks to more than 2.0 GiB"},
		"heavy.npz":        {npzOf(t, 100), "of memory"},
		"bomb.csv.gz":      {gzipOf(t, 200), "of memory"},
		"long.csv":         {strings.Repeat("0\n", 10_000_000), "of memory"},
		"wide.png":         {pngOf(limits.PictureSide+1, 1), "limit for a side"},
		"vast.png":         {pngOf(100_000, 100_000), "of memory"},
	} {
		writeFile(t, name, c.contents)
		flag := map[bool]string{true: "--inputs ", false: "--input x="}[filepath.Ext(name) == ".npz"]
		expectRefusal(t, "memory", "run linear.json "+flag+name, c.message)
	}
	expectRefusal(t, "none", "run linear.json --input x=bomb.csv.gz", "unpacks to more than 2.0 GiB")
}

func TestASaveThatCannotBeWrittenKeepsTheOldFile(t *testing.T) {
	workIn(t)
	const old = "the old contents"
	writes := map[string]string{
		"out/g.json": "convert cubing.json ", "out/g.onnx": "convert cubing.json ", "out/g.svg": "convert cubing.json ",
		"out/g.npz": "run cubing.json --save ", "out/d.json": "grad cubing.json --of loop -o ",
	}
	for path := range writes {
		writeFile(t, path, old)
		succeed(t, os.Chmod(path, 0o666))
	}
	for path, mode := range map[string]os.FileMode{"..": 0o755, ".": 0o755, "cubing.json": 0o644} {
		succeed(t, os.Chmod(path, mode))
	}
	for path, command := range writes {
		expectRefusal(t, "disk", command+path, path+": the file would be larger than the disk")
	}
	succeed(t, os.Chmod("out", 0o555))
	for path, command := range writes {
		expectRefusal(t, "user", command+path, path+": you do not have permission")
		if got := readFile(t, path); got != old {
			t.Errorf("%s holds %q", path, got)
		}
	}
	succeed(t, os.Chmod("out", 0o755))
	if left, err := os.ReadDir("out"); err != nil || len(left) != len(writes) {
		t.Errorf("the folder holds %v: %v", left, err)
	}
}
