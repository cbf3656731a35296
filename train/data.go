package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// batchAxis is the name that marks a first axis as rows of data.
const batchAxis = "batch"

// table has the rows of each variable that takes batches, by id.
type table map[string]*tensor.Tensor

func (t table) ids() []string { return slices.Sorted(maps.Keys(t)) }

// length is the number of rows. With no data, each step counts as one.
func (t table) length() int {
	for _, rows := range t {
		return rows.Shape()[0]
	}
	return 1
}

func (t table) cut(start, stop int) table {
	part := table{}
	for id, rows := range t {
		part[id] = tensor.Must(rows.Rows(start, stop))
	}
	return part
}

// verifyLengths takes the words for the set, such as "validation data".
func (t table) verifyLengths(what string) error {
	ids := t.ids()
	for _, id := range ids {
		switch first, own := t[ids[0]].Shape()[0], t[id].Shape()[0]; {
		case own == 0:
			return fmt.Errorf("the %s of %q has no rows", what, id)
		case own != first:
			return fmt.Errorf("the %s of %q has %s, but that of %q has %d", what, ids[0], humanize.Count(first, "row"), id, own)
		}
	}
	return nil
}

// verifyIndices checks the rows that serve as class numbers or as indices.
func (t table) verifyIndices(what string, checked *model.Checked) error {
	indices := feed.Indices(checked)
	for _, id := range t.ids() {
		e, rows := checked.Top.Resolve(id), t[id]
		if e.Op == nil || indices[e.Output(0)].User == nil || indices[e.Output(0)].Partial {
			continue
		}
		index := indices[e.Output(0)]
		least, noun := 0, "label"
		// An imported loss picks its labels' terms by index, but a negative label is still wrong.
		if user := index.User.Node; user.Is(ops.Gather) && (user.Origin == nil || !strings.HasSuffix(user.Origin.Operator, "Loss")) {
			least, noun = -index.Count, "index"
		}
		// Beyond this, a float skips whole numbers, so reading the data may have rounded one label to another.
		if dtype := rows.DType(); dtype.IsFloat() && dtype.Bits() < 32 && float64(index.Count-1) > 2/dtype.Epsilon() {
			return fmt.Errorf("%q is %v, which cannot hold each %s up to %d that node %q takes: give it an integer type",
				id, dtype, noun, index.Count-1, index.User.Title())
		}
		for i := range rows.Len() {
			if x := rows.Float(i); x != math.Trunc(x) || x < float64(least) || x >= float64(index.Count) {
				return fmt.Errorf("the %s of %q has the %s %s in row %d, which is out of range: node %q takes whole numbers from 0 to %d",
					what, id, noun, rows.Text(i), i/(rows.Len()/t.length()), index.User.Title(), index.Count-1)
			}
		}
	}
	return nil
}

// gather returns the given rows and files, and the files that the document names for other variables.
func gather(doc *model.Document, what string, given table, files map[string]*model.Feed, saved func(*model.Node) *model.Feed,
	allowed bool) (inputs []feed.Input, err error) {
	for _, id := range slices.Concat(given.ids(), slices.Sorted(maps.Keys(files))) {
		if at := doc.Index(id); at < 0 || doc.Nodes[at].Op != "variable" {
			return nil, fmt.Errorf("there is %s for %q, which is no variable at the top level", what, id)
		}
	}
	for _, n := range doc.Nodes {
		switch f := saved(n); {
		case given[n.ID] != nil:
			inputs = append(inputs, feed.Given(n, given[n.ID], nil))
		case files[n.ID] != nil:
			inputs = append(inputs, feed.Read(n, files[n.ID]))
		case f != nil && n.Op == "variable":
			if err := feed.Permit(doc.Dir, f.Path); err != nil && !allowed {
				return nil, fmt.Errorf("the %s of %q: %w", what, n.ID, err)
			}
			inputs = append(inputs, feed.Read(n, f))
		}
	}
	return inputs, nil
}

// settle reads each table in the way that fits its variable and the others' length. notify may be nil.
func settle(what string, inputs []feed.Input, notify func(string)) (table, error) {
	rows := table{}
	for i, read := range feed.SettleRows(inputs) {
		for _, note := range read.Notes {
			if notify != nil {
				notify(note)
			}
		}
		n, err := inputs[i].Variable, read.Err
		if err == nil {
			rows[n.ID], err = fitRows(n, read.Tensor)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s of %q: %w", what, n.ID, err)
		}
	}
	return rows, nil
}

// fitRows brings data to the variable's element type. Rows may be flattened, and gain or lose axes of size 1: no elements change places.
func fitRows(variable *model.Node, data *tensor.Tensor) (*tensor.Tensor, error) {
	dtype, dims := variable.Declared()
	shape := data.Shape()
	if len(shape) == 0 || dims != nil && len(dims) == 0 {
		return nil, errors.New("a scalar has no rows to take batches of")
	}
	if dims != nil {
		squeezed := func(s tensor.Shape) tensor.Shape {
			return slices.DeleteFunc(slices.Clone(s), func(size int) bool { return size == 1 })
		}
		row := dims[1:].Resolve(nil)
		if row.Known() && row.Size() == shape[1:].Size() && (len(row) == 1 || squeezed(row).Equal(squeezed(shape[1:]))) {
			data = tensor.Must(data.Reshape(append([]int{shape[0]}, row...)...))
		} else if dims[1:].Bind(shape[1:], map[string]int{}) != nil {
			return nil, fmt.Errorf("it has shape %v, but the variable's shape is %v", shape, dims)
		}
	}
	return data.Convert(dtype)
}

// firstAxis returns the first entry of the variable's shape, if it has one.
func firstAxis(n *model.Node) ops.Dim {
	if _, dims := n.Declared(); len(dims) > 0 {
		return dims[0]
	}
	return ops.Dim{}
}

// findData returns the rows to train on. Beside those given and in files, they are the values of the
// variables under the loss whose first axis is named as those rows' is, or "batch".
func findData(checked *model.Checked, loss *model.Entry, options Options) (table, error) {
	doc := checked.Document
	saved := func(n *model.Node) *model.Feed { return n.TrainingData }
	inputs, err := gather(doc, "data", options.Data, options.DataFiles, saved, options.AllowFiles)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 && dataset.WantsFolder(doc) {
		return nil, dataset.ErrNoFolder
	}
	names, gathered := map[string]bool{batchAxis: true}, map[string]bool{}
	for _, in := range inputs {
		names[cmp.Or(firstAxis(in.Variable).Name, batchAxis)], gathered[in.Variable.ID] = true, true
	}
	for _, e := range variablesUnder(checked, loss) {
		n := e.Node
		if gathered[n.ID] || layer.Trainable(n) || n.Frozen || !names[firstAxis(n).Name] {
			continue
		}
		data, err := fedTo(n, options)
		if data == nil && err == nil && e.Op != nil {
			data = e.Op.Stored()
		}
		if err != nil || data != nil && len(data.Shape()) > 0 {
			inputs = append(inputs, feed.Given(n, data, err))
		}
	}
	rows, err := settle("data", inputs, options.Notify)
	if err != nil {
		return nil, err
	}
	return rows, rows.verifyLengths("data")
}

func fedTo(n *model.Node, options Options) (*tensor.Tensor, error) {
	if options.Inputs.Data == nil {
		return nil, nil
	}
	return options.Inputs.Data(n)
}

// variablesUnder follows the document's wires, since the graph may not check until it has its data.
func variablesUnder(checked *model.Checked, root *model.Entry) (variables []*model.Entry) {
	seen := map[*model.Entry]bool{root: true}
	for work := []*model.Entry{root}; len(work) > 0; work = work[1:] {
		n := work[0].Node
		if n.Op == "variable" {
			variables = append(variables, work[0])
		}
		for _, ref := range slices.Concat(n.Inputs, edit.Captures(n.Bodies...)) {
			if e := checked.Top.Resolve(ref.Node); e != nil && !seen[e] {
				work, seen[e] = append(work, e), true
			}
		}
	}
	return variables
}
