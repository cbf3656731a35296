package trainrun

import (
	"maps"
	"reflect"

	"github.com/gradwire/gradwire/model"
)

// Same reports whether two documents train alike: they differ at most in how they are shown and where they stop.
func Same(a, b *model.Document) bool {
	// Training sets the mode for itself.
	const aspects = ^(model.AspectView | model.AspectMode | model.AspectValue)
	return a == b || maps.Equal(a.Dims, b.Dims) && reflect.DeepEqual(a.Training, b.Training) &&
		model.BodyDifferences(&a.Body, &b.Body, aspects) == 0
}
