package cpu_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
)

func TestCastsGiveTheReferenceForEveryPairOfTypes(t *testing.T) {
	testgraph.CheckCasts(t, engine.Default())
}

func TestNonFiniteFindsEachCodeOfEveryFloat(t *testing.T) {
	testgraph.CheckNonFinite(t, engine.Default())
}
