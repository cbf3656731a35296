package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
)

// Find returns what an ID means: a node's id, an output's name, or a JSON path
// such as ["loop","next"], in which a number picks a branch. A bare id is looked
// for at the top level and then in bodies. "ID:K" is output K of that node.
func (c *Checked) Find(id string) (Target, error) {
	matches := c.matches(id)
	if cut := strings.LastIndexByte(id, ':'); len(matches) == 0 && cut > 0 {
		if output, err := strconv.Atoi(id[cut+1:]); err == nil {
			for _, match := range c.matches(id[:cut]) {
				matches = append(matches, Target{id, match.Entry, output})
			}
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		var ids []string
		for _, e := range c.Entries {
			ids = append(ids, e.Node.ID)
		}
		for _, output := range c.outputs() {
			ids = append(ids, output.Name)
		}
		return Target{}, fmt.Errorf("there is no node or output %q%s", id, humanize.Suggest(id, ids))
	}
	var paths []string
	for _, match := range matches {
		paths = append(paths, string(match.Entry.JSONPath()))
	}
	return Target{}, fmt.Errorf("%q could be any of %s", id, strings.Join(paths, ", "))
}

func (c *Checked) matches(id string) (found []Target) {
	if e := c.Top.own(id); e != nil {
		return []Target{{Name: id, Entry: e}}
	}
	if output, ok := c.named()[id]; ok {
		return []Target{output}
	}
	var path []json.RawMessage
	if json.Unmarshal([]byte(id), &path) == nil && len(path) > 0 {
		for _, e := range c.Top.follow(path) {
			found = append(found, Target{Name: id, Entry: e})
		}
	}
	for _, e := range c.Entries {
		if output := slices.Index(e.Node.OutputNames, id); output >= 0 || e.Node.ID == id {
			if found = append(found, Target{id, e, max(output, 0)}); e.Scope == c.Top {
				return found[len(found)-1:]
			}
		}
	}
	return found
}

func (s *Scope) follow(path []json.RawMessage) (found []*Entry) {
	var id string
	if json.Unmarshal(path[0], &id) != nil || s.own(id) == nil {
		return nil
	}
	e, rest := s.own(id), path[1:]
	if len(rest) == 0 {
		return []*Entry{e}
	}
	bodies := e.Bodies
	if branch, err := strconv.Atoi(string(rest[0])); err == nil && branch >= 0 && branch < len(bodies) && len(rest) > 1 {
		bodies, rest = bodies[branch:branch+1], rest[1:]
	}
	for _, body := range bodies {
		found = append(found, body.follow(rest)...)
	}
	return found
}

// JSONPath is how a user writes the node for Find, and how files and --json output name it. It numbers a branch
// only where another has the same id in it, so an edit elsewhere can change it: within a program, use ID.
func (e *Entry) JSONPath() json.RawMessage {
	var parts []string
	for ; e != nil; e = e.Scope.Owner {
		parts = append(parts, string(notation.Quote(e.Node.ID)))
		owner := e.Scope.Owner
		if owner != nil && slices.ContainsFunc(owner.Bodies, func(s *Scope) bool { return s != e.Scope && s.own(e.Node.ID) != nil }) {
			parts = append(parts, strconv.Itoa(slices.Index(owner.Bodies, e.Scope)))
		}
	}
	slices.Reverse(parts)
	return json.RawMessage("[" + strings.Join(parts, ",") + "]")
}

// Forward returns the node that e differentiates or recomputes, or nil.
func (c *Checked) Forward(e *Entry) *Entry {
	if e.Node.Origin == nil || len(e.Node.Origin.Forward) == 0 {
		return nil
	}
	var path []json.RawMessage
	for _, id := range e.Node.Origin.Forward {
		path = append(path, notation.Quote(id))
	}
	if found := c.Top.follow(path); len(found) > 0 {
		return found[0]
	}
	return nil
}
