package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gradwire/gradwire"

// features is the folder of the window's features. Each folder in it counts as one of its floor, so none imports another.
const features = "app/internal/feature"

// floors ranks the folders from the bottom up. A package belongs to the longest folder here that holds it,
// and may import from its own folder and from lower floors. Folders on one floor do not import one another.
var floors = [][]string{
	{"internal/base", "assets"},
	{"tensor"},
	{"internal/geom", "internal/files"},
	{"ops"},
	{"internal/format", "internal/rnn", "grad", "exec"},
	{"model", "exec/cpu"},
	{"exec/cuda"},
	{"engine"},
	{"profiler", "onnx", "internal/edit"},
	{"internal/feed", "internal/learn", "internal/draw"},
	{"internal/debug", "internal/graphfile", "train", "internal/board"},
	{"cli", "canvas"},
	{"app/internal/panics", "app/internal/ondisk", "app/internal/prefs", "app/internal/locale", "app/internal/trainrun"},
	{"app/internal/autosave", "app/internal/ui"},
	{"app/internal/document", "app/internal/help", "app/internal/chart"},
	{"app/internal/run", "app/internal/view"},
	{"app/internal/host", "app/internal/inspect", "app/internal/timeline", "app/internal/profileview"},
	{"app/internal/dialogs", "app/internal/edits", "app/internal/nodepage"},
	{features, "app/internal/workspace"},
	{"app/internal/shell"},
	{"app"},
	{"main", "bench", "internal/cmd", "internal/test"},
}

// folderOf returns the entry of floors that holds one of the module's packages, and its floor. The floor is -1 if there is none.
func folderOf(path string) (found string, floor int) {
	if floor = -1; path == module {
		path += "/main"
	}
	for i, folders := range floors {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", module+"/"+folder+"/") && len(folder) > len(found) {
				found, floor = folder, i
			}
		}
	}
	if found == features {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"+features+"/"), "/")
		found += "/" + name
	}
	return found, floor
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

func TestNoImportRunsUpwards(t *testing.T) {
	for _, tags := range []string{"", "nogui", "cuda"} {
		for _, line := range goCommand(t, "1", "list", "-e", "-tags="+tags, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
			paths := strings.Fields(line)
			own, floor := folderOf(paths[0])
			if floor < 0 || own == "app" && paths[0] != module+"/app" {
				t.Errorf("%s is on no floor", paths[0])
				continue
			}
			for _, imported := range paths[1:] {
				if folder, its := folderOf(imported); folder != own && its >= floor {
					t.Errorf("%s imports %s, which is not on a lower floor", paths[0], imported)
				}
			}
		}
	}
}

func TestOnlyTheWindowKnowsFyne(t *testing.T) {
	for _, line := range goCommand(t, "1", "list", "-e", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...") {
		paths := strings.Fields(line)
		folder, _ := folderOf(paths[0])
		isController := folder == "app/internal/document" || folder == "app/internal/run"
		mayKnow := slices.Contains([]string{"internal/board", "canvas", "app", "main"}, folder) ||
			strings.HasPrefix(folder, "app/") && !isController
		if !mayKnow && slices.ContainsFunc(paths[1:], isFyne) {
			t.Errorf("%s depends on Fyne", paths[0])
		}
	}
}

func TestOnlyTheListKnowsTheFeatures(t *testing.T) {
	for _, line := range goCommand(t, "1", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./app/internal/...") {
		if own, imports, _ := strings.Cut(line, " "); !strings.Contains(own, features) && strings.Contains(imports, features) {
			t.Errorf("%s imports a feature", own)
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
