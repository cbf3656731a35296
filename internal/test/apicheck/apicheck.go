// Package apicheck holds tests to the record, in the api folder, of what programs and scripts may rely on.
//
// A record has one fact a line. A fact may be added, and never taken away or changed.
package apicheck

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add new facts to the records in the api folder")

// Keep fails the test if a fact recorded at path is not among facts, or one of facts is not recorded.
func Keep(t *testing.T, path string, facts []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, fact := range missing(recorded, facts) {
		t.Errorf("this was promised, and no longer holds: %s", fact)
	}
	added := missing(facts, recorded)
	if *record {
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, added...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("these are new. If they can be kept for ever, run make record:\n%s", strings.Join(added, "\n"))
	}
}

// missing returns the entries of list that from lacks.
func missing(list, from []string) []string {
	has := make(map[string]bool, len(from))
	for _, entry := range from {
		has[entry] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(entry string) bool { return has[entry] })
}
