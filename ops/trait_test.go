package ops_test

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
)

func TestOnlyBuiltInOpsHaveBodies(t *testing.T) {
	var control []string
	for _, def := range ops.Defs() {
		if def.Is(ops.Loop | ops.Branch) {
			control = append(control, def.Name)
		}
	}
	if !slices.Equal(control, []string{"while", "case"}) || ops.Is("noSuchOp", ops.Loop) {
		t.Errorf("the ops with bodies are %v", control)
	}
	judge := func(*ops.Call) ([]ops.Type, error) { return nil, nil }
	testgraph.WantError(t, ops.Register(ops.Def{Name: "repeatForever", Traits: ops.Loop, Judge: judge}),
		"repeatForever", "only a built-in op")
}
