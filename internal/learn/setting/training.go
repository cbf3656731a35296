package setting

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

func unset(name string, kind ops.Kind, least float64, help string) Def {
	return Def{AttrDef: ops.AttrDef{Name: name, Kind: kind, Help: help}, Least: least}
}

// Basics has the settings that say what is trained, on what, and for how long.
var Basics = Defs{
	unset("loss", ops.TextKind, 0, "the scalar to minimise"),
	unset("batch", ops.IntKind, 1, "rows in a step; by default 32, or the size that the data's variables fix"),
	unset("epochs", ops.IntKind, 0, "passes over the data; by default 1, or as many as the steps take"),
	unset("steps", ops.IntKind, 0, "stop after this many updates"),
	Bool("shuffle", true, "take the rows in a new seeded order in each epoch"),
	Float("holdout", 0, 1, "share of the rows that validate when no files do: drawn by the seed, or the last if they are not shuffled"),
	Bool("lossScaling", true, "scale the loss so that float16 gradients do not vanish, and skip a step that overflows"),
}

// Optimizer has the settings of an update. The defaults are those of torch.optim.
var Optimizer = Defs{
	Choice("optimizer", "the rule of an update", "sgd", "adam", "amsgrad"),
	Float("lr", 1e-3, 0, "learning rate"),
	Float("momentum", 0, 0, "for sgd, the share of its velocity that is kept"),
	Bool("nesterov", false, "for sgd, Nesterov's momentum"),
	Float("beta1", 0.9, 1, "for adam and amsgrad, the decay of the gradient's average"),
	Float("beta2", 0.999, 1, "for adam and amsgrad, the decay of its square's average"),
	Float("epsilon", 1e-8, 0, "for adam and amsgrad, added to the divisor"),
	Float("weightDecay", 0, 0, "adds this times each parameter to its gradient"),
	Float("clipValue", 0, 0, "holds each element of the gradients within this; 0 is off"),
	Float("clipNorm", 0, 0, "scales the gradients down to this joint norm; 0 is off"),
	Int("decayEvery", 0, 0, "epochs between cuts of the learning rate; 0 is off"),
	Float("decayBy", 0.1, 0, "what each cut multiplies the learning rate by"),
	Choice("projection", "where each parameter is put back after an update", "none", "nonnegative", "box", "ball"),
	Float("bound", 1, 0, "the greatest magnitude in the box, or norm in the ball"),
}

// Training has every setting of Document.Training.
var Training = slices.Concat(Basics, Optimizer)

// SetTraining returns doc with those settings changed. A nil value brings back the default.
func SetTraining(doc *model.Document, changes ops.Attrs) (*model.Document, error) {
	settings, err := Training.With(doc.Training, changes)
	if err != nil {
		return nil, err
	}
	changed := *doc
	changed.Training = settings
	return &changed, nil
}

// Starter returns settings under which a small network learns in seconds, for a document that has none yet.
func Starter() ops.Attrs {
	return ops.Attrs{"optimizer": ops.Text("adam"), "lr": ops.Float(0.01), "epochs": ops.Int(100)}
}

// ErrNoLoss is the error for training where none is set and Checked.GuessLoss finds none.
var ErrNoLoss = errors.New("no loss is chosen: name the scalar to minimise, such as a crossEntropy or squaredError node")

// Started returns doc with the Starter's settings if it has none of its own.
func Started(doc *model.Document) *model.Document {
	if len(doc.Training) == 0 {
		doc, _ = SetTraining(doc, Starter()) // they are valid
	}
	return doc
}

// Matters reports whether the setting of that name has any effect, given the others.
func Matters(name string, v Values) bool {
	switch name {
	case "momentum", "nesterov":
		return v.Text("optimizer") == "sgd"
	case "beta1", "beta2", "epsilon":
		return v.Text("optimizer") != "sgd"
	case "decayBy":
		return v.Int("decayEvery") > 0
	case "bound":
		return v.Text("projection") == "box" || v.Text("projection") == "ball"
	}
	return true
}
