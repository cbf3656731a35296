package layer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/format/notation"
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
	byID, claims := make(map[string]*model.Node, len(doc.Nodes)), map[*model.Node]int{}
	for _, n := range doc.Nodes {
		byID[n.ID] = n
	}
	for _, n := range doc.Nodes {
		if isResult(n) {
			def, _ := lookup(n.Origin.Layer)
			layers = append(layers, Layer{Def: def, Result: n, Members: partsAbove(n, byID)})
			for _, member := range layers[len(layers)-1].Members {
				claims[member]++
			}
		}
	}
	for i := range layers {
		// Layers that were taken out of their groups tell their own parts from shared ones by name.
		l := &layers[i]
		l.Members = slices.DeleteFunc(l.Members, func(n *model.Node) bool {
			return claims[n] > 1 && !strings.HasPrefix(n.ID, l.Result.ID+"/")
		})
		if at := slices.IndexFunc(l.Members, func(n *model.Node) bool { return n.Origin.Part == inputPart }); at >= 0 {
			l.Input = l.Members[at]
		}
	}
	return slices.DeleteFunc(layers, func(l Layer) bool { return l.Def == nil || l.Input == nil })
}

// partsAbove returns a layer's result and the parts that it reaches, through any nodes that the user has put between them.
func partsAbove(result *model.Node, byID map[string]*model.Node) (parts []*model.Node) {
	seen := map[*model.Node]bool{nil: true, result: true}
	for queue := []*model.Node{result}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if n.Origin != nil && n.Origin.Layer != "" {
			// A part of another layer is one that the user has shared.
			if n != result && (isResult(n) || n.Group != result.Group || n.Origin.Layer != result.Origin.Layer) {
				continue
			}
			if parts = append(parts, n); n.Origin.Part == inputPart {
				continue
			}
		}
		for _, ref := range sources(n) {
			if source := byID[ref.Node]; !seen[source] {
				seen[source], queue = true, append(queue, source)
			}
		}
	}
	return parts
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
	written, err := def.newSettings(settings)
	if err != nil {
		return nil, "", err
	}
	free := doc.FreeIDs()
	id := free(kind)
	for slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.Group == id }) {
		id = free(kind)
	}
	l := Layer{Def: def, Result: &model.Node{ID: id, Group: id, Position: &at}}
	if doc, err = l.added(doc, written); err != nil {
		return nil, "", err
	}
	return doc.Edit(nil, func(top *model.Body) { top.Folding.Fold(id) }), id, nil
}

// Set returns the checked document with settings of the layer that holds id changed. A nil value brings back the default.
// Parameters keep their values where their shapes stay, unless the change is to how they are drawn. Refit the result.
// The error is a Conflict if the change would undo an edit that the user has made in the layer.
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
	redraw := slices.ContainsFunc([]string{seed.Name, initializer.Name, initScale.Name},
		func(name string) bool { return old[name] != now[name] })
	if input, wired := l.inputType(checked); wired {
		doc, err := l.rebuild(checked, written, input, redraw)
		if _, conflicts := errors.AsType[*Conflict](err); err == nil || conflicts {
			return doc, err
		}
	}
	return l.rebuild(checked, written, l.assumedInput(), redraw)
}

// Misfit returns what keeps Refit from fitting the layer to its input, if that is the user's edits, and otherwise nil.
func (l Layer) Misfit(checked *model.Checked) *Conflict {
	input, wired := l.inputType(checked)
	if !wired || l.fits(input) {
		return nil
	}
	_, err := l.rebuild(checked, l.Result.Origin.Settings, input, false)
	conflict, _ := errors.AsType[*Conflict](err)
	return conflict
}

// Refit returns the check, under options, of a document in which every layer fits its input: checked itself if all did.
// A parameter whose shape still fits keeps its value. A layer that cannot take its input, or only
// by losing the user's edits, is left for the check to fault.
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
		if doc, err := next.rebuild(checked, next.Result.Origin.Settings, input, false); err == nil {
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
		for _, dtype := range tensor.DTypes() {
			if dtype.Short() == short {
				input.DType = dtype
			}
		}
	}
	for axis, size := range input.Shape {
		if size == tensor.Unknown {
			input.Shape[axis] = 1
		}
	}
	return input
}
