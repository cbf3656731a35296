package layer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Layer is one in a document.
type Layer struct {
	Def *Def
	// Result has the layer's id, and its settings in Origin.Settings. Wire the layer at port 0 of Input.
	Result, Input *model.Node
	// Members has all its nodes, those two among them.
	Members []*model.Node
}

func isResult(n *model.Node) bool {
	return n.Origin != nil && n.Origin.Layer != "" && n.Origin.Part == ""
}

// All returns the layers at the top level. One that has lost its input node counts as plain nodes.
func All(doc *model.Document) (layers []Layer) {
	if !slices.ContainsFunc(doc.Nodes, isResult) {
		return nil
	}
	partsByID := map[string]*model.Node{}
	for _, n := range doc.Nodes {
		if n.Origin != nil && n.Origin.Part != "" {
			partsByID[n.ID] = n
		}
	}
	for _, n := range doc.Nodes {
		if !isResult(n) {
			continue
		}
		l := Layer{Result: n, Members: []*model.Node{n}}
		for i := 0; i < len(l.Members); i++ {
			member := l.Members[i]
			if member.Origin.Part == inputPart {
				l.Input = member
				continue
			}
			for _, ref := range slices.Concat(member.Inputs, edit.Captures(member.Bodies...)) {
				// A part of another group is a weight that the user has shared.
				if part := partsByID[ref.Node]; part != nil && part.Group == n.Group && !slices.Contains(l.Members, part) {
					l.Members = append(l.Members, part)
				}
			}
		}
		if l.Def, _ = lookup(n.Origin.Layer); l.Def != nil && l.Input != nil {
			layers = append(layers, l)
		}
	}
	return layers
}

// Holding returns the layer that the top-level node with that id is a member of.
func Holding(doc *model.Document, id string) (Layer, bool) {
	for _, l := range All(doc) {
		if slices.ContainsFunc(l.Members, func(n *model.Node) bool { return n.ID == id }) {
			return l, true
		}
	}
	return Layer{}, false
}

// Add returns doc with an unwired layer at the top level, folded, and that layer's id. settings may be nil.
func Add(doc *model.Document, kind string, settings ops.Attrs, at model.Position) (*model.Document, string, error) {
	def, err := lookup(kind)
	if err != nil {
		return nil, "", err
	}
	written, err := def.Settings.With(nil, settings)
	if err != nil {
		return nil, "", err
	}
	free := doc.FreeIDs()
	id := free(kind)
	for slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.Group == id }) {
		id = free(kind)
	}
	l := Layer{Def: def, Result: &model.Node{ID: id, Group: id, Position: &at}, Input: &model.Node{}}
	if doc, err = l.rebuild(doc, written, l.assumedInput()); err != nil {
		return nil, "", err
	}
	return doc.Edit(nil, func(top *model.Body) {
		folding := top.Folding()
		folding.Groups = append(folding.Groups, id)
		top.SetFolding(folding)
	}), id, nil
}

// Set returns the checked document with settings of the layer that holds id changed. A nil value brings back the default.
// Parameters keep their values where their shapes stay, unless the change is to how they are drawn. Refit the result.
func Set(checked *model.Checked, id string, changes ops.Attrs) (*model.Document, error) {
	l, found := Holding(checked.Document, id)
	if !found {
		return nil, fmt.Errorf("node %q is in no layer", id)
	}
	before := l.Result.Origin.Settings
	written, err := l.Def.Settings.With(before, changes)
	if err != nil {
		return nil, err
	}
	old, _ := l.Def.Settings.Read(before) // faulty settings count as changed
	now, err := l.Def.Settings.Read(written)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{seed.Name, initializer.Name, initScale.Name}, func(name string) bool { return old[name] != now[name] }) {
		for i, n := range l.Members {
			l.Members[i] = n.Clone()
			l.Members[i].Value = nil
		}
	}
	if input, wired := l.inputType(checked); wired {
		if doc, err := l.rebuild(checked.Document, written, input); err == nil {
			return doc, nil
		}
	}
	return l.rebuild(checked.Document, written, l.assumedInput())
}

// Refit returns the check, under options, of a document in which every layer fits its input: checked itself if all did.
// A parameter whose shape still fits keeps its value. A layer that cannot take its input is left for the check to fault.
func Refit(checked *model.Checked, options model.Options) *model.Checked {
	// A refitted layer may change what any later one is given, so each is followed by a check. They go in the order of the wires.
	for tried := map[string]bool{}; ; {
		var next Layer
		var input ops.Type
		misfits := map[*ops.Node]Layer{}
		var inputs []ops.Value
		for _, l := range All(checked.Document) {
			if t, wired := l.inputType(checked); wired && !tried[l.Result.ID] && !l.fits(t) {
				v := checked.Top.Resolve(l.Input.ID).Output(0)
				misfits[v.Node()], inputs = l, append(inputs, v)
			}
		}
		if len(inputs) == 0 {
			return checked
		}
		for _, n := range ops.Sort(inputs...) {
			if next, input = misfits[n], n.Output(0).Type(); next.Def != nil {
				break
			}
		}
		tried[next.Result.ID] = true
		if doc, err := next.rebuild(checked.Document, next.Result.Origin.Settings, input); err == nil {
			checked = doc.Check(options)
		}
	}
}

func (l Layer) inputType(checked *model.Checked) (ops.Type, bool) {
	entry := checked.Top.Resolve(l.Input.ID)
	if entry == nil || entry.Op == nil {
		return ops.Type{}, false
	}
	return entry.Output(0).Type(), true
}

func (l Layer) fits(input ops.Type) bool {
	settings, err := l.Def.Settings.Read(l.Result.Origin.Settings)
	if err == nil {
		input, err = l.Def.fit(settings, input)
	}
	return err == nil && input.String() == l.Result.Origin.Fitted && l.drawsItsOwn()
}

// drawsItsOwn is false for a copy of a dropout layer, which would otherwise share its original's masks.
func (l Layer) drawsItsOwn() bool {
	own := true
	for _, body := range l.Result.Bodies {
		body.Walk(func(n *model.Node) {
			stream, named := notation.Unquote(n.Attrs["stream"])
			own = own && (!named || stream == l.Result.ID)
		})
	}
	return own
}

// assumedInput stands in while a layer has no input: the type that it was last fitted to, with 1 for the sizes that it left open.
func (l Layer) assumedInput() ops.Type {
	input := ops.Type{Shape: slices.Repeat(tensor.Shape{tensor.Unknown}, l.Def.rank)}
	if origin := l.Result.Origin; origin != nil {
		short, sizes, _ := strings.Cut(strings.ReplaceAll(origin.Fitted, "?", "-1"), "[")
		var shape tensor.Shape
		if json.Unmarshal([]byte("["+sizes), &shape) == nil && shape.Validate() == nil {
			input.Shape = shape
		}
		if short == tensor.Float64.Short() {
			input.DType = tensor.Float64
		}
	}
	for axis, size := range input.Shape {
		if size == tensor.Unknown {
			input.Shape[axis] = 1
		}
	}
	return input
}
