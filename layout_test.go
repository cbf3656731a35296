package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gradwire/gradwire"

// layers lists the folders from the bottom up. A package may depend on its own
// folder and those before it. Internal helpers that are not listed are held by
// the packages that use them, since dependencies are followed all the way down.
var layers = []string{
	"tensor", "assets",
	"ops",
	"grad", "exec",
	"model", "exec/cpu", "exec/cuda",
	"engine",
	"profiler", "onnx", "internal/debugger", "train",
	"internal/layout", "internal/render", "internal/diagram", "internal/picture", "internal/graphfile",
	"canvas", "cli",
	"app",
	"main", "bench",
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
		for _, line := range goCommand(t, "1", "list", "-e", "-tags="+tags, "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...") {
			paths := strings.Fields(line)
			own := layerOf(paths[0])
			if own == "" {
				if !strings.HasPrefix(paths[0], module+"/internal/") {
					t.Errorf("%s has no place in layers", paths[0])
				}
				continue
			}
			for _, imported := range paths[1:] {
				if slices.Index(layers, layerOf(imported)) > slices.Index(layers, own) {
					t.Errorf("%s depends on %s, which is in a later layer", paths[0], imported)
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
