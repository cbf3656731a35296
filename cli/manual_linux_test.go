//go:build !race

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

var (
	shellBlock    = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```")
	callsGradwire = regexp.MustCompile(`(^|[|&;]) *(bin/)?gradwire(-nogui)?( |$)`)
)

// workBesideTheManual makes a folder with the files that the manual's commands name. graph.json is a
// classifier with the inputs x and labels, which it feeds from batch.npz, and the outputs probs and loss.
func workBesideTheManual(t *testing.T, repository string) {
	workIn(t)
	program, err := os.Executable()
	succeed(t, err)
	succeed(t, os.CopyFS("assets/examples", os.DirFS(filepath.Join(repository, "assets/examples"))))
	for _, folder := range []string{"bin", "$HOME/.local/share/bash-completion/completions", "$HOME/.config/fish/completions"} {
		succeed(t, os.MkdirAll(os.ExpandEnv(folder), 0o700))
	}
	for _, name := range []string{"bin/gradwire", "bin/gradwire-nogui"} {
		succeed(t, os.Symlink(program, name))
	}
	writeFile(t, "graph.json", strings.ReplaceAll(readFile(t, "assets/examples/classifier.json"), `"points"`, `"x"`))
	for _, line := range []string{
		"run graph.json --output x --output labels --save batch.npz",
		"run graph.json --output scores --output logits --save activations.npz",
	} {
		decoded[struct{}](t, line, 0)
	}
	doc, err := model.Open("graph.json")
	succeed(t, err)
	for _, id := range []string{"x", "labels"} {
		n := doc.Nodes[doc.Index(id)]
		n.Value, n.Feed = nil, &model.Feed{Path: filepath.Join(doc.Dir, "batch.npz")}
	}
	succeed(t, doc.Save("graph.json"))
	decoded[struct{}](t, "convert graph.json model.onnx --as-is", 0)
	batch, _, err := tensorfile.ReadAll("batch.npz")
	succeed(t, err)
	for name, array := range map[string]int{"x.npy": 0, "images.npy": 0, "years.csv": 0, "y.npy": 1, "labels.npy": 1} {
		succeed(t, tensorfile.Write(name, batch[array]))
	}
	writeFile(t, "years.csv", "2020,2021\n"+readFile(t, "years.csv"))
}

// Each line that calls gradwire in a block marked sh is run by a shell, a page's in order in one folder. It
// must end with status 0, or with 1 if its comment says "status 1". In place of the window, the file is only opened.
// A block that needs a GPU, PyTorch or a large download is marked bash, which shows the same and is not run.
func TestTheManualsCommandsWork(t *testing.T) {
	repository := repositoryFile(t, ".")
	pages, err := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	succeed(t, err)
	ran := 0
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		var lines []string
		for _, block := range shellBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			for line := range strings.SplitSeq(strings.ReplaceAll(block[1], "\\\n", ""), "\n") {
				if callsGradwire.MatchString(line) {
					lines = append(lines, line)
				}
			}
		}
		if ran += len(lines); len(lines) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			workBesideTheManual(t, repository)
			for _, line := range lines {
				shell := exec.CommandContext(t.Context(), "sh", "-c", `PATH="$PWD/bin:$PATH"; `+line)
				shell.Env = append(os.Environ(), restrictionVariable+"=none")
				output, _ := shell.CombinedOutput() // the status is checked
				if shell.ProcessState.ExitCode() != strings.Count(line, "status 1") {
					t.Errorf("%s\n%v: %.1000s", line, shell.ProcessState, output)
				}
			}
		})
	}
	if ran == 0 {
		t.Error("no command was found")
	}
}
