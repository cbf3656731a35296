package model_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

const saverVariable = "GRADWIRE_TEST_SAVE_TO"

// generation returns a graph that holds its number twice: in the JSON, and in the weights file.
func generation(t *testing.T, number int) *model.Document {
	doc := heavy(t, float32(number))
	doc.Dims = map[string]int{"generation": number}
	return doc
}

// saveForEver is the program that is killed. It prints the number of each save once that has ended.
func saveForEver(t *testing.T, path string) {
	for number := must(model.Open(path)).Dims["generation"] + 1; ; number++ {
		if err := generation(t, number).Save(path); err != nil {
			t.Fatal(err)
		}
		fmt.Println(number)
	}
}

// killSaver returns the last save that was seen to end. The kill falls at a random share of a save's own time, however fast the disk is.
func killSaver(t *testing.T, path string, share float64) (finished int) {
	saver := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	saver.Env = append(os.Environ(), saverVariable+"="+path)
	lines := bufio.NewScanner(must(saver.StdoutPipe()))
	if err := saver.Start(); err != nil {
		t.Fatal(err)
	}
	lines.Scan()
	began := time.Now()
	lines.Scan()
	time.Sleep(time.Duration(share * float64(time.Since(began))))
	if err := saver.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	for more := true; more; more = lines.Scan() {
		finished = must(strconv.Atoi(lines.Text()))
	}
	_ = saver.Wait() // it reports the kill
	return finished
}

func TestAKillDuringASaveLeavesTheOldPairOrTheNew(t *testing.T) {
	if path := os.Getenv(saverVariable); path != "" {
		saveForEver(t, path)
	}
	path := filepath.Join(t.TempDir(), "graph.json")
	if err := generation(t, 0).Save(path); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		finished := killSaver(t, path, 2*random.Float64())
		doc := must(model.Open(path))
		number := doc.Dims["generation"]
		if number != finished && number != finished+1 {
			t.Fatalf("save %d had ended, but the file is that of save %d", finished, number)
		}
		doctest.Expect(t, doc, doctest.Values{"total": {float64(number)}})
	}
	if interrupted := must(filepath.Glob(filepath.Join(filepath.Dir(path), ".*.tmp"))); len(interrupted) == 0 {
		t.Error("no kill fell inside a write")
	}
}
