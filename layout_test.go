package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gradwire/gradwire"

// layers lists the folders from the bottom up. A package may import its own
// folder and those before it. A new folder must be given a place.
var layers = []string{
	"internal/human", "internal/registry", "internal/memory", "internal/atomicfile", "internal/userfile", "internal/look", "internal/xtest",
	"tensor", "assets", "internal/geom", "internal/tensorfile",
	"ops", "internal/notation",
	"grad", "exec",
	"model", "internal/edit", "internal/feed", "exec/cpu", "exec/cuda",
	"engine", "internal/testgraph", "internal/doctest", "internal/gradcheck",
	"profiler", "internal/debugger", "onnx", "train",
	"internal/layout", "internal/render",
	"canvas", "cli",
	"app",
	"main", "bench", "scripts",
}

// layerOf returns the longest entry of layers that holds one of the module's packages.
func layerOf(path string) (found string) {
	if path == module {
		return "main"
	}
	for _, folder := range layers {
		if strings.HasPrefix(path+"/", module+"/"+folder+"/") && len(folder) > len(found) {
			found = folder
		}
	}
	return found
}

// goCommand returns the lines that the go command prints.
func goCommand(t *testing.T, cgo string, arguments ...string) []string {
	t.Helper()
	var messages strings.Builder
	command := exec.CommandContext(t.Context(), "go", arguments...)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED="+cgo), &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &messages)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func isFyne(path string) bool { return strings.HasPrefix(path, "fyne.io/") }

func TestImportsFollowTheLayers(t *testing.T) {
	for _, tags := range []string{"", "nogui", "cuda"} {
		for _, line := range goCommand(t, "1", "list", "-e", "-tags="+tags, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
			paths := strings.Fields(line)
			own := layerOf(paths[0])
			if own == "" {
				t.Errorf("%s has no place in layers", paths[0])
				continue
			}
			for _, imported := range paths[1:] {
				if slices.Index(layers, layerOf(imported)) > slices.Index(layers, own) {
					t.Errorf("%s imports %s, which is in a later layer", paths[0], imported)
				}
			}
		}
	}
}

func TestOnlyTheWindowKnowsFyne(t *testing.T) {
	for _, line := range goCommand(t, "1", "list", "-e", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...") {
		paths := strings.Fields(line)
		mayKnow := slices.Contains([]string{"canvas", "app", "main"}, layerOf(paths[0]))
		if !mayKnow && slices.ContainsFunc(paths[1:], isFyne) {
			t.Errorf("%s depends on Fyne", paths[0])
		}
	}
}

func TestTheEngineBuildsWithoutCgo(t *testing.T) {
	goCommand(t, "0", "build", "./engine", "./grad", "./model")
}

func TestTheBuildWithoutAWindowHasNeitherFyneNorGraphviz(t *testing.T) {
	paths := goCommand(t, "0", "list", "-tags=nogui", "-deps", ".")
	if !slices.Contains(paths, module+"/cli") {
		t.Error("it lacks the commands")
	}
	for _, path := range paths {
		if isFyne(path) || strings.Contains(path, "graphviz") {
			t.Errorf("it depends on %s", path)
		}
	}
}
