package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// batchAxis names the first axis of data that had no name for it.
const batchAxis = "batch"

// entries is a set of the top level's nodes.
type entries map[*model.Entry]bool

// training is what the nodes of a training graph are for.
type training struct {
	*model.Checked
	loss *model.Entry
	// readers has the nodes that need each node.
	readers map[*model.Entry][]*model.Entry
	// scored is what the loss needs, and learnt what depends on a parameter.
	scored, learnt entries
}

// ForPrediction returns the graph that gives a training graph's predictions from its inputs, and a note that names them.
// A training graph is one that was built here, and has a loss that depends on parameters. Any other is returned as it is,
// and so is one that lists as outputs only its loss, or anything else that needs labels or gradients.
func ForPrediction(checked *model.Checked) (_ *model.Checked, notes []string) {
	t := asTraining(checked)
	if t == nil {
		return checked, nil
	}
	predictions := t.predictions()
	forTraining := t.forTraining(predictions)
	outputs := slices.DeleteFunc(checked.Outputs(), func(o model.Target) bool { return o.Entry == t.loss })
	needsLabels := func(o model.Target) bool { return forTraining[o.Entry] }
	switch listed := len(checked.Document.Outputs) > 0; {
	case listed && (len(outputs) == 0 || slices.ContainsFunc(outputs, needsLabels)):
		return checked, nil
	case !listed && len(predictions) == 0:
		return checked, []string{"the model gives the loss, since no prediction could be told from it: make the prediction an output"}
	case !listed:
		outputs = t.withPredictions(slices.DeleteFunc(outputs, needsLabels), predictions)
	}
	predictor, data := t.cutDown(outputs)
	return predictor, []string{describe(predictor, data)}
}

func asTraining(checked *model.Checked) *training {
	var id string
	_ = json.Unmarshal(checked.Document.Training["loss"], &id) // it may not be set
	if id == "" {
		id = checked.GuessLoss()
	}
	loss, err := checked.Find(id)
	fromModel := func(n *model.Node) bool { return isImported(n) || n.Origin != nil && n.Origin.Elements != nil }
	if err != nil || loss.Entry.Scope.Owner != nil || slices.ContainsFunc(checked.Document.Nodes, fromModel) {
		return nil
	}
	t := &training{Checked: checked, loss: loss.Entry, readers: map[*model.Entry][]*model.Entry{}, scored: before(loss.Entry)}
	for _, e := range checked.Top.Entries {
		for needed := range e.Needs() {
			t.readers[needed] = append(t.readers[needed], e)
		}
	}
	if t.learnt = t.after(holdsParameter); !t.learnt[t.loss] {
		return nil
	}
	return t
}

func holdsParameter(e *model.Entry) bool {
	n := e.Node
	if n.Op == "variable" {
		return n.Frozen || n.Init != nil || e.Op != nil && e.Op.Call().Bool("trainable")
	}
	return slices.ContainsFunc(e.Bodies, func(body *model.Scope) bool { return slices.ContainsFunc(body.Entries, holdsParameter) })
}

// mayBeData reports whether e is a variable with axes that is not learnt.
func mayBeData(e *model.Entry) bool {
	return e.Node.Op == "variable" && e.Op != nil && !holdsParameter(e) && e.Output(0).Type().Rank() > 0
}

func reach(start []*model.Entry, next func(*model.Entry) []*model.Entry) entries {
	found := entries{}
	for left := slices.Clone(start); len(left) > 0; left = left[1:] {
		if !found[left[0]] {
			found[left[0]] = true
			left = append(left, next(left[0])...)
		}
	}
	return found
}

// before returns some nodes and all that they need.
func before(last ...*model.Entry) entries {
	return reach(last, func(e *model.Entry) []*model.Entry { return slices.Collect(e.Needs()) })
}

// after returns the nodes that pass a test, and all that need them.
func (t *training) after(test func(*model.Entry) bool) entries {
	return reach(t.those(test), func(e *model.Entry) []*model.Entry { return t.readers[e] })
}

func (t *training) those(test func(*model.Entry) bool) []*model.Entry {
	return slices.DeleteFunc(slices.Clone(t.Top.Entries), func(e *model.Entry) bool { return !test(e) })
}

func entryOfTarget(t model.Target) *model.Entry { return t.Entry }

// predictions returns what the loss compares with the labels.
func (t *training) predictions() (found []model.Target) {
	fed := t.after(mayBeData)
	add := func(refs []model.Ref, test func(*model.Entry) bool) {
		for _, ref := range refs {
			e := t.Top.Resolve(ref.Node)
			target := model.Target{Name: ref.Node, Entry: e, Output: ref.Output}
			if ref.Output > 0 {
				target.Name += ":" + strconv.Itoa(ref.Output)
			}
			if t.learnt[e] && test(e) && !slices.Contains(found, target) {
				found = append(found, target)
			}
		}
	}
	for _, e := range t.those(func(e *model.Entry) bool { return t.scored[e] && e.Node.Is(ops.Loss) }) {
		// A target that is itself learnt gives way to the prediction.
		count := len(found)
		for i := 0; i < len(e.Node.Inputs) && len(found) == count; i++ {
			add(e.Node.Inputs[i:i+1], func(e *model.Entry) bool { return fed[e] || e.Op == nil })
		}
	}
	if len(found) > 0 {
		return found
	}
	// In a loss that is written out, the labels are the data that meet no parameter until the rows have been added up.
	features := before(t.those(func(e *model.Entry) bool {
		weighs := slices.ContainsFunc(slices.Collect(e.Needs()), func(w *model.Entry) bool { return t.learnt[w] && !fed[w] })
		return t.scored[e] && fed[e] && weighs && e.Op != nil && e.Output(0).Type().Rank() > 0
	})...)
	labelled := t.after(func(e *model.Entry) bool { return mayBeData(e) && !features[e] })
	for _, e := range t.those(func(e *model.Entry) bool { return t.scored[e] && labelled[e] }) {
		add(e.Node.Inputs, func(e *model.Entry) bool { return fed[e] && !labelled[e] })
	}
	return t.commonSource(found, fed)
}

// commonSource replaces several values that are each worked out from one, as log(p) and log(1 − p) are, with that one.
func (t *training) commonSource(targets []model.Target, fed entries) []model.Target {
	if len(targets) < 2 {
		return targets
	}
	visits := map[*model.Entry]int{}
	for _, target := range targets {
		for e, steps := target.Entry, 0; steps < len(t.Top.Entries); steps++ { // a cycle must end too
			if visits[e]++; visits[e] == len(targets) {
				return []model.Target{{Name: e.Node.ID, Entry: e}}
			}
			sources := slices.DeleteFunc(slices.Collect(e.Needs()), func(e *model.Entry) bool { return !fed[e] && !t.learnt[e] })
			if len(sources) != 1 {
				break
			}
			e = sources[0]
		}
	}
	return targets
}

// forTraining returns the labels, the loss, the gradients, and all that needs any of them.
func (t *training) forTraining(predictions []model.Target) entries {
	predicting := before(each(predictions, entryOfTarget)...)
	return t.after(func(e *model.Entry) bool {
		isLabels := len(predictions) > 0 && mayBeData(e) && t.scored[e] && !predicting[e]
		return isLabels || e == t.loss || e.Node.Is(ops.Loss) || e.Node.Origin != nil && e.Node.Origin.Gradient != ""
	})
}

// withPredictions returns the graph's ends that predict something, after each prediction that no such end takes further.
func (t *training) withPredictions(ends, predictions []model.Target) []model.Target {
	fed := t.after(mayBeData)
	ends = slices.DeleteFunc(ends, func(end model.Target) bool { return !t.learnt[end.Entry] || !fed[end.Entry] })
	isScalar := func(e *model.Entry) bool { return e.Op != nil && e.Output(0).Type().Rank() == 0 }
	continued := before(slices.DeleteFunc(each(ends, entryOfTarget), isScalar)...)
	return append(slices.DeleteFunc(slices.Clone(predictions), func(p model.Target) bool { return continued[p.Entry] }), ends...)
}

// data returns the variables among some nodes that hold rows of data.
func (t *training) data(among entries, outputs []model.Target) []*model.Entry {
	candidates := t.those(func(e *model.Entry) bool { return among[e] && mayBeData(e) })
	hasRowForEachPrediction := func(e *model.Entry) bool {
		return slices.ContainsFunc(outputs, func(o model.Target) bool {
			rows, err := o.Value()
			return err == nil && rows.Type().Rank() > 0 && rows.Type().Shape[0] == e.Output(0).Type().Shape[0]
		})
	}
	marked := slices.DeleteFunc(slices.Clone(candidates), func(e *model.Entry) bool {
		_, dims := e.Node.Declared()
		isBatch := len(dims) > 0 && (dims[0].Name == batchAxis || hasName(dims[0]) && hasRowForEachPrediction(e))
		isFill := e.Op.Stored() != nil && len(e.Op.Stored().Shape()) == 0 // as a state that starts at zero is
		return (!isBatch || isFill) && e.Node.TrainingData == nil
	})
	if len(marked) > 0 {
		return marked
	}
	// Nothing is marked as a batch, so sizes must tell.
	return slices.DeleteFunc(candidates, func(e *model.Entry) bool {
		isStatistic := slices.ContainsFunc(t.readers[e], func(r *model.Entry) bool {
			return strings.HasPrefix(r.Node.Op, "batchNorm") && r.Node.Inputs[0].Node != e.Node.ID
		})
		return isStatistic || !hasRowForEachPrediction(e)
	})
}

// cutDown returns the graph of some outputs in which the data are inputs, and reports whether any was stored.
func (t *training) cutDown(outputs []model.Target) (_ *model.Checked, hadData bool) {
	needed := before(each(outputs, entryOfTarget)...)
	data := t.data(needed, outputs)
	sizes := map[string]int{}
	maps.Copy(sizes, t.Sizes)
	build := func(free bool) *model.Document {
		doc := t.Document.Edit(nil, func(top *model.Body) {
			top.Outputs = each(outputs, model.Target.Ref)
			top.Nodes = each(t.those(func(e *model.Entry) bool { return needed[e] }), func(e *model.Entry) *model.Node {
				if !slices.Contains(data, e) {
					return e.Node
				}
				hadData = hadData || e.Node.Value != nil
				return asInput(e, free, sizes)
			})
		})
		doc.Gradients, doc.Dims = nil, maps.Clone(sizes)
		return doc
	}
	fixed, free := build(false), build(true)
	// A graph that has its number of rows built in, as a reshape may, keeps that number.
	if _, taken := t.Sizes[batchAxis]; !taken && sizes[batchAxis] > 0 {
		if other := free.Check(model.Options{Dims: map[string]int{batchAxis: sizes[batchAxis] + 1}}); len(other.Problems) == 0 {
			return t.After(free), hadData
		}
	}
	return t.After(fixed), hadData
}

// asInput returns a variable without its data. If free is set its first axis has a name, whose size goes into sizes.
func asInput(e *model.Entry, free bool, sizes map[string]int) *model.Node {
	n, own := e.Node.Clone(), e.Output(0).Type()
	_, dims := n.Declared()
	if dims == nil {
		dims = ops.Sizes(own.Shape...)
	}
	if free && !hasName(dims[0]) {
		sizes[batchAxis] = dims[0].Size
		dims = append(ops.Dims{{Name: batchAxis}}, dims[1:]...)
	}
	n.Value, n.Feed = nil, nil
	n.Attrs = map[string]json.RawMessage{"dtype": notation.FormatAttr(ops.DType(own.DType)), "shape": notation.FormatAttr(dims)}
	return n
}

func describe(predictor *model.Checked, hadData bool) string {
	var inputs []string
	for _, e := range predictor.Top.Entries {
		if dtype, dims := e.Node.Declared(); e.Node.Op == "variable" && e.Node.Value == nil {
			inputs = append(inputs, fmt.Sprintf("%q (%v %v)", e.Node.ID, dtype, dims))
		}
	}
	outputs := each(predictor.Outputs(), func(o model.Target) string { return strconv.Quote(o.Name) })
	left := "The loss and its labels are"
	if hadData {
		left = "The loss, its labels and the stored data are"
	}
	return fmt.Sprintf("the model takes %s and gives %s. %s left out: to keep them, export the graph as it is (--as-is)",
		cmp.Or(strings.Join(inputs, ", "), "no input"), strings.Join(outputs, ", "), left)
}
