package memory

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestTheLeastLimitOfAnyEnclosingGroupCounts(t *testing.T) {
	root := t.TempDir()
	for name, limit := range map[string]string{
		"jobs/memory.max": "500", "jobs/7/memory.max": "900", "jobs/7/step/memory.max": "max", "other/memory.max": "1",
		"memory/old/memory.limit_in_bytes": "300",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(limit+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]int64{
		"0::/jobs/7/step\n":                         500,
		"5:cpu:/other\n4:blkio,memory:/old\n0::/\n": 300,
		"0::/\n": math.MaxInt64,
		"":       math.MaxInt64,
	} {
		if got := groupLimit(root, groups); got != want {
			t.Errorf("%q gives %d, want %d", groups, got, want)
		}
	}
	if got := groupLimit(filepath.Join(root, "jobs"), "0::/outside/the/container\n"); got != 500 {
		t.Errorf("a container's root gives %d", got)
	}
}

func TestAMeterRefusesForGoodOnceItsThingsCannotFit(t *testing.T) {
	var m Meter
	for range 10_000 {
		if err := m.Count(1000); err != nil {
			t.Fatal(err)
		}
	}
	if m.Count(1<<60) == nil || m.Count(0) == nil {
		t.Error("an exabyte was let by")
	}
}
