package edit

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Duplicate adds a shifted copy of nodes and notes, and returns it. The copies are
// wired among themselves as the originals are, and keep their other inputs.
func Duplicate(doc *model.Document, place model.Place, chosen Selection, by model.Position) (*model.Document, Selection) {
	return merge(doc, place, fragmentOf(doc, place, chosen), by, false)
}

// fragmentOf returns a document of the selection alone, with the weights that show on its nodes. Its other references dangle.
func fragmentOf(doc *model.Document, place model.Place, chosen Selection) *model.Document {
	body := doc.At(place)
	ids := slices.Clone(chosen.Nodes)
	if body.Folding.Weights {
		used := Used(&model.Body{Nodes: chosenNodes(body, ids)})
		for _, n := range body.Nodes {
			if used[n.ID] && n.Value != nil && n.Position == nil {
				ids = append(ids, n.ID)
			}
		}
	}
	fragment := &model.Document{Body: model.Body{Nodes: chosenNodes(body, ids)}, Dims: maps.Clone(doc.Dims)}
	taken, whole := groupSizes(fragment.Nodes), groupSizes(body.Nodes)
	inPart := func(group string) bool { return taken[group] < max(whole[group], 1) }
	fragment.Folding.Weights = body.Folding.Weights
	fragment.Folding.Fold(slices.DeleteFunc(slices.Clone(body.Folding.Groups), inPart)...)
	fragment.Notes, _ = splitNotes(body, chosen.Notes)
	return fragment
}

// corner returns the top left of what has a position.
func corner(b *model.Body) model.Position {
	at := model.Position{X: math.Inf(1), Y: math.Inf(1)}
	cover := func(p model.Position) { at.X, at.Y = min(at.X, p.X), min(at.Y, p.Y) }
	for _, n := range b.Nodes {
		if n.Position != nil {
			cover(*n.Position)
		}
	}
	for _, note := range b.Notes {
		cover(note.Position)
	}
	return at
}

var numbering = regexp.MustCompile(`(.)_\d+$`)

// unnumbered lets a copy of relu_2 be relu_3, and not relu_2_2.
func unnumbered(name string) string { return numbering.ReplaceAllString(name, "$1") }

// merging adds a fragment to a body.
type merging struct {
	// ids has the new id of each of the fragment's nodes, and groups the new path of each group that must not join its namesake.
	ids, groups map[string]string
	// mark tells the copies' streams of random numbers from those that the document has, if it has any.
	mark string
}

func merge(doc *model.Document, place model.Place, fragment *model.Document, by model.Position, cut bool) (*model.Document, Selection) {
	m := newMerging(doc, place, fragment, cut)
	inSight := idsInSight(doc, place)
	moved := fragment.Clone()
	Redirect(moved, func(r model.Ref) model.Ref {
		if id, own := m.ids[r.Node]; own {
			r.Node = id
		} else if !inSight[r.Node] {
			return model.Ref{}
		}
		return r
	})
	var added Selection
	merged := doc.Edit(place, func(b *model.Body) {
		b.Folding.Weights = b.Folding.Weights || len(b.Nodes) == 0 && fragment.Folding.Weights
		var folded []string
		for _, group := range fragment.Folding.Groups {
			folded = append(folded, m.group(group))
		}
		b.Folding.Fold(folded...)
		for _, n := range moved.Nodes {
			n = m.node(n, by)
			b.Nodes, added.Nodes = append(b.Nodes, n), append(added.Nodes, n.ID)
		}
		for _, note := range fragment.Notes {
			note.Position = shifted(note.Position, by)
			b.Notes, added.Notes = append(b.Notes, note), append(added.Notes, len(b.Notes))
		}
		// Where nodes are outputs by default, listing some would end that.
		if len(place) == 0 && (len(doc.Outputs) > 0 || len(doc.Nodes) == 0) {
			b.Outputs = withOutputs(b.Outputs, moved.Outputs)
		}
	})
	if len(fragment.Dims) > 0 {
		merged.Dims = maps.Clone(fragment.Dims)
		maps.Copy(merged.Dims, doc.Dims)
	}
	return merged, added
}

func newMerging(doc *model.Document, place model.Place, fragment *model.Document, cut bool) *merging {
	m := &merging{ids: map[string]string{}, groups: map[string]string{}}
	wanted, taken, draws := ownIDs(&fragment.Body), map[string]bool{}, false
	doc.Walk(func(n *model.Node) {
		if draws = draws || isRandom(n); wanted[n.ID] {
			taken[n.ID] = true
		}
	})
	free := (&model.Document{Body: model.Body{Nodes: slices.Concat(doc.Nodes, fragment.Nodes)}}).FreeIDs()
	for _, n := range fragment.Nodes {
		if m.ids[n.ID] = n.ID; taken[n.ID] {
			m.ids[n.ID] = free(unnumbered(n.ID))
		}
		if draws && m.mark == "" {
			m.mark = "+" + m.ids[n.ID]
		}
	}
	if cut && len(taken) == 0 {
		return m
	}
	// A part of an open group joins it. A whole group is a group of its own.
	body := doc.At(place)
	there, coming := groupSizes(body.Nodes), groupSizes(fragment.Nodes)
	folded := SetOf(slices.Concat(body.Folding.Groups, fragment.Folding.Groups))
	unrelated := unrelatedGroups(body, fragment.Nodes)
	used := maps.Clone(there)
	maps.Copy(used, coming)
	for _, group := range slices.Sorted(maps.Keys(coming)) {
		if there[group] > 0 && (coming[group] >= there[group] || folded[group] || unrelated[group]) && m.group(group) == group {
			m.groups[group] = freeGroup(group, used)
			used[m.groups[group]] = 1
		}
	}
	return m
}

// unrelatedGroups returns the groups of coming nodes that are no part of their namesakes in b:
// each layer, and those with several nodes of which b's group has not got one.
func unrelatedGroups(b *model.Body, coming []*model.Node) map[string]bool {
	unrelated, counts, missing := map[string]bool{}, map[string]int{}, map[string]*model.Node{}
	for _, n := range coming {
		if n.Group != "" {
			counts[n.Group]++
			missing[n.ID] = n
			unrelated[n.Group] = unrelated[n.Group] || n.Origin != nil && n.Origin.Layer != "" && n.Origin.Part == ""
		}
	}
	for _, n := range b.Nodes {
		if twin := missing[n.ID]; twin != nil && twin.Group == n.Group && twin.Op == n.Op {
			delete(missing, n.ID)
		}
	}
	for _, n := range missing {
		unrelated[n.Group] = unrelated[n.Group] || counts[n.Group] > 1
	}
	return unrelated
}

func (m *merging) group(path string) string {
	for group := path; group != ""; group = ParentGroup(group) {
		if renamed, ok := m.groups[group]; ok {
			return rebased(path, group, renamed)
		}
	}
	return path
}

func (m *merging) node(n *model.Node, by model.Position) *model.Node {
	if id := m.ids[n.ID]; id != n.ID {
		n = n.Renamed(id)
		n.OutputNames = nil // they name the original's values
	}
	n = rewritten(n, func(n *model.Node) {
		leaveGradient(n)
		if stream, named := notation.Unquote(n.Attrs["stream"]); named && isRandom(n) {
			n.Attrs["stream"] = notation.Quote(m.stream(stream))
		}
	})
	if n.Group = m.group(n.Group); n.Position != nil {
		n.Position = new(shifted(*n.Position, by))
	}
	return n
}

// stream renames a stream of random numbers. By default that is a node's id or
// path, so a copy that shared a copied node's numbers shares its copy's.
func (m *merging) stream(name string) string {
	if id, own := m.ids[name]; own {
		return id
	}
	if path, _ := notation.Entries([]byte(name)); len(path) > 0 {
		if first, _ := notation.Unquote(path[0]); m.ids[first] != "" {
			return strings.Replace(name, string(path[0]), string(notation.Quote(m.ids[first])), 1)
		}
	}
	return name + m.mark
}

func isRandom(n *model.Node) bool {
	if !ops.Registered(n.Op) { // Lookup would search for a like name
		return false
	}
	def, _ := ops.Lookup(n.Op)
	return def.Random
}

// rewritten applies change to a copy of n, and of every node in its bodies.
func rewritten(n *model.Node, change func(*model.Node)) *model.Node {
	n = n.Clone()
	change(n)
	for i, body := range n.Bodies {
		n.Bodies[i] = body.Clone()
		for k, inner := range body.Nodes {
			n.Bodies[i].Nodes[k] = rewritten(inner, change)
		}
	}
	return n
}

func inGradient(n *model.Node) bool { return n.Origin != nil && n.Origin.Gradient != "" }

// leaveGradient makes a copy of a gradient's part a plain node, which deriving again does not remove.
func leaveGradient(n *model.Node) {
	if inGradient(n) {
		n.Origin = nil
	}
}

// idsInSight returns the ids that a node at place can use, which those of the loops and cases around it are not.
func idsInSight(doc *model.Document, place model.Place) map[string]bool {
	ids := make(map[string]bool, len(doc.Nodes))
	for depth := range len(place) + 1 {
		for _, n := range doc.At(place[:depth]).Nodes {
			ids[n.ID] = depth == len(place) || n.ID != place[depth].ID
		}
	}
	return ids
}

func withOutputs(outputs, more []model.Ref) []model.Ref {
	labels := map[string]bool{}
	for _, ref := range outputs {
		labels[ref.Label()] = true
	}
	for _, ref := range more {
		if labels[ref.Name] {
			ref.Name = ""
		}
		if ref.Node != "" {
			outputs = append(outputs, ref)
		}
	}
	return outputs
}
