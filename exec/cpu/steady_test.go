//go:build !race

package cpu_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
)

// The race detector would have sync.Pool drop working memory at random.
func TestASteadyRunDoesNotAllocate(t *testing.T) {
	feeds, y := attentionBlock()
	program, err := engine.Compile(engine.Options{Device: cpu.New(1)}, y)
	testgraph.Must(t, err)
	defer program.Close()
	results, err := program.Run(t.Context(), feeds)
	testgraph.Must(t, err)
	if n := testing.AllocsPerRun(10, func() { testgraph.Must(t, program.RunInto(t.Context(), feeds, results...)) }); n > 0 {
		t.Errorf("a run allocates %v times", n)
	}
}
