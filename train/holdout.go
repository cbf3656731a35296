package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
)

// split says which rows of the data a holdout takes: those that the seed draws, or else the last.
type split struct {
	seeded bool
	seed   uint64
}

// rows returns the numbers of the rows that train and of those that are held out, each in ascending order.
func (s split) rows(all, heldOut int) (training, validation []int) {
	order := firstRows(all)
	if s.seeded && heldOut > 0 {
		// No epoch has this number, so the draw is unrelated to the order of any.
		shuffle(order, rand.New(rand.NewPCG(s.seed, math.MaxUint64)))
	}
	training, validation = order[:all-heldOut], order[all-heldOut:]
	slices.Sort(training)
	slices.Sort(validation)
	return training, validation
}

// setSplit divides the data between training and validation. Without a holdout there is nothing to divide.
func (t *Trainer) setSplit(s split) {
	if t.work.heldOut == 0 {
		return
	}
	training, validation := s.rows(t.work.data.length(), t.work.heldOut)
	t.split = s
	t.batches.drawFrom(training)
	t.validation.batches.drawFrom(validation)
}

// firstSplit is that of a run that takes over from no other.
func (t *Trainer) firstSplit() split { return split{t.batches.shuffle, t.options.Seed} }

// findValidation finds the rows to validate on, which may be none: those that are given, or else a share of the data.
func (w *work) findValidation(doc *model.Document, holdout float64, options Options) (err error) {
	const what = "validation data"
	saved := func(n *model.Node) *model.Feed { return n.ValidationData }
	inputs, err := gather(doc, what, options.Validation, options.ValidationFiles, saved, options.AllowFiles)
	if err != nil {
		return err
	}
	if w.validation, err = settle(what, inputs, options.Notify); err != nil {
		return err
	}
	if len(w.validation) == 0 && len(w.data) > 0 && holdout > 0 {
		all := w.data.length()
		if w.heldOut = max(int(math.Round(holdout*float64(all))), 1); w.heldOut >= all {
			return fmt.Errorf("a holdout of %v leaves none of the %s to train on", holdout, humanize.Count(all, "row"))
		}
	}
	if len(w.validation) > 0 && !slices.Equal(w.validation.ids(), w.data.ids()) {
		return fmt.Errorf("there is %s for %q, but the data is for %q", what, w.validation.ids(), w.data.ids())
	}
	return w.validation.verifyLengths(what)
}
