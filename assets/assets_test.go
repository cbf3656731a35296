package assets_test

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

func TestExamplesAreSavedAsGradwireSavesAndRun(t *testing.T) {
	names, err := fs.Glob(assets.Examples(), "*.json")
	if err != nil || len(names) == 0 {
		t.Fatalf("the examples are %v, %v", names, err)
	}
	for _, name := range names {
		text, _ := fs.ReadFile(assets.Examples(), name) // Decode reports nothing read
		doc, err := model.Decode(text, "")
		if err != nil {
			t.Fatal(name, err)
		}
		if !bytes.Equal(doc.Encode(), text) {
			t.Errorf("%s changes when it is saved", name)
		}
		outputs, finite := doctest.Run(t, doc.Check(model.Options{})), true
		for _, values := range outputs {
			for _, value := range values {
				finite = finite && !math.IsNaN(value) && !math.IsInf(value, 0)
			}
		}
		if planted := strings.HasPrefix(name, "fault-"); finite == planted {
			t.Errorf("%s gives %v", name, outputs)
		}
	}
}

func TestVersionIsThatOfTheApplicationsMetadata(t *testing.T) {
	text, err := os.ReadFile("../FyneApp.toml")
	if err != nil || !strings.Contains(string(text), "\nVersion = \""+assets.Version+"\"") {
		t.Errorf("FyneApp.toml lacks the version %s: %v", assets.Version, err)
	}
}

func TestEveryExampleIsListedOnce(t *testing.T) {
	files, _ := fs.Glob(assets.Examples(), "*.json")
	var listed []string
	for _, example := range assets.ListExamples() {
		if listed = append(listed, example.Name+".json"); example.Title == "" || example.About == "" {
			t.Errorf("%+v is not described", example)
		}
	}
	if slices.Sort(listed); !slices.Equal(listed, files) {
		t.Errorf("listed %v of %v", listed, files)
	}
}
