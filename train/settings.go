package train

import (
	"errors"
	"maps"
	"math"

	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// resolveSettings puts given over the document's settings. A saved length gives way to a given one of either kind,
// and a saved optimiser's settings to those of another.
func resolveSettings(doc *model.Document, given ops.Attrs) (setting.Values, error) {
	saved := maps.Clone(doc.Training)
	if given["steps"] != nil || given["epochs"] != nil {
		delete(saved, "steps")
		delete(saved, "epochs")
	}
	if before, err := setting.Optimizer.Read(saved); given["optimizer"] != nil &&
		(err != nil || before["optimizer"] != given["optimizer"]) {
		for _, def := range setting.Optimizer {
			delete(saved, def.Name)
		}
	}
	written, err := setting.Training.With(saved, given)
	if err != nil {
		return nil, err
	}
	s, err := setting.Training.Read(written)
	if err == nil && s.Text("optimizer") == "sgd" && s.Bool("nesterov") && s.Float("momentum") == 0 {
		err = errors.New("nesterov needs a momentum above 0")
	}
	return s, err
}

func plannedSteps(s setting.Values, perEpoch int) int {
	byEpochs := min(s.Int("epochs"), math.MaxInt/perEpoch) * perEpoch
	switch {
	case s.Has("steps") && s.Has("epochs"):
		return min(s.Int("steps"), byEpochs)
	case s.Has("steps"):
		return s.Int("steps")
	case s.Has("epochs"):
		return byEpochs
	}
	return perEpoch
}
