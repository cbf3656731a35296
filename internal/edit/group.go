package edit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// Group puts nodes into a new group, inside the innermost one that holds them and
// more, and returns its path. The groups that they are in go inside the new one.
func Group(doc *model.Document, place model.Place, ids ...string) (*model.Document, string, error) {
	body := doc.At(place)
	members := chosenNodes(body, ids)
	if len(members) == 0 {
		return nil, "", errors.New("select the nodes to group")
	}
	sizes, parent := groupSizes(body.Nodes), commonGroup(members)
	for parent != "" && sizes[parent] == len(members) {
		parent = ParentGroup(parent)
	}
	path, chosen := freeGroup(joinGroups(parent, "group"), sizes), SetOf(ids)
	return regroup(doc, place, parent, path, func(n *model.Node) bool { return chosen[n.ID] }), path, nil
}

// GroupOf returns the path of the innermost group that holds all the nodes, or "".
func GroupOf(b *model.Body, ids ...string) string { return commonGroup(chosenNodes(b, ids)) }

// Join moves a node into a group, unless it is in there already. A part of a layer or a gradient stays with the rest.
func Join(doc *model.Document, place model.Place, id, group string) *model.Document {
	return Change(doc, place, func(n *model.Node) {
		if !inGroup(n.Group, group) && !inGradient(n) && (n.Origin == nil || n.Origin.Layer == "") {
			n.Group = group
		}
	}, id)
}

// Ungroup dissolves one group. What was in it, inner groups too, goes to the group around it.
func Ungroup(doc *model.Document, place model.Place, path string) *model.Document {
	if path == "" {
		return doc
	}
	// An inner group must not merge with one of the same name out there.
	sizes, parent := groupSizes(doc.At(place).Nodes), ParentGroup(path)
	var inner []string
	for group := range sizes {
		if ParentGroup(group) == path {
			inner = append(inner, group)
		}
	}
	slices.Sort(inner)
	for _, group := range inner {
		if moved := rebased(group, path, parent); sizes[moved] > 0 && moved != path {
			free := freeGroup(moved, sizes)
			doc, sizes[free] = regroup(doc, place, group, free, nil), 1
		}
	}
	return regroup(doc.Edit(place, func(b *model.Body) {
		b.Folding.Groups = slices.DeleteFunc(b.Folding.Groups, func(group string) bool { return group == path })
	}), place, path, parent, nil)
}

// RenameGroup changes the last part of a group's path, and returns the new path.
func RenameGroup(doc *model.Document, place model.Place, path, name string) (*model.Document, string, error) {
	name = strings.TrimSpace(name)
	renamed, sizes := joinGroups(ParentGroup(path), name), groupSizes(doc.At(place).Nodes)
	switch {
	case sizes[path] == 0:
		return nil, "", fmt.Errorf("there is no group %q", path)
	case slices.Contains(strings.Split(name, "/"), ""):
		return nil, "", errors.New("a group needs a name")
	case renamed == path:
		return doc, path, nil
	case sizes[renamed] > 0:
		return nil, "", fmt.Errorf("another group is called %q", renamed)
	}
	return regroup(doc, place, path, renamed, nil), renamed, nil
}

// regroup moves the chosen nodes, or with nil all, from within one group to within another. Folded groups stay folded.
func regroup(doc *model.Document, place model.Place, from, to string, chosen func(*model.Node) bool) *model.Document {
	return doc.Edit(place, func(b *model.Body) {
		var moved []*model.Node
		for i, n := range b.Nodes {
			if inGroup(n.Group, from) && (chosen == nil || chosen(n)) {
				b.Nodes[i], moved = n.Clone(), append(moved, n)
				b.Nodes[i].Group = rebased(n.Group, from, to)
			}
		}
		left, now := groupSizes(moved), groupSizes(b.Nodes)
		var folded []string
		for _, group := range b.Folding.Groups {
			if left[group] > 0 && inGroup(group, from) && (group != from || chosen == nil) {
				folded = append(folded, rebased(group, from, to))
			}
			if now[group] > 0 && (chosen != nil || !inGroup(group, from)) {
				folded = append(folded, group)
			}
		}
		b.Folding.Groups = nil
		b.Folding.Fold(folded...)
	})
}

func chosenNodes(b *model.Body, ids []string) (nodes []*model.Node) {
	chosen := SetOf(ids)
	for _, n := range b.Nodes {
		if chosen[n.ID] {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func commonGroup(nodes []*model.Node) (common string) {
	for i, n := range nodes {
		if i == 0 {
			common = n.Group
		}
		for !inGroup(n.Group, common) {
			common = ParentGroup(common)
		}
	}
	return common
}

// groupSizes counts the nodes in each group, at any depth.
func groupSizes(nodes []*model.Node) map[string]int {
	sizes := map[string]int{}
	for _, n := range nodes {
		for group := n.Group; group != ""; group = ParentGroup(group) {
			sizes[group]++
		}
	}
	return sizes
}

func freeGroup(wanted string, sizes map[string]int) string {
	path := wanted
	for i := 2; sizes[path] > 0; i++ {
		path = unnumbered(wanted) + "_" + strconv.Itoa(i)
	}
	return path
}

// inGroup reports whether path is group or lies in it. Everything lies in "".
func inGroup(path, group string) bool {
	rest, found := strings.CutPrefix(path, group)
	return group == "" || found && (rest == "" || rest[0] == '/')
}

// ParentGroup returns the path of the group round a group, or "".
func ParentGroup(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// rebased returns a path that lies in from, as it would be in to.
func rebased(path, from, to string) string {
	return joinGroups(to, strings.TrimPrefix(path[len(from):], "/"))
}

func joinGroups(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "/" + inner
}
