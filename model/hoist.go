package model

import (
	"cmp"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// hoistVariables moves the variables in bodies to the top level. They mean the
// same there, and a recomputed body can share them. One whose id is used twice
// in the document takes another, and leaves an identity under the old one.
// It returns the check of that document, and the id of each variable that moved.
func (c *Checked) hoistVariables() (*Checked, map[*Entry]string) {
	inBody := func(e *Entry) bool { return e.Scope.Owner != nil && e.Node.Op == "variable" }
	if !slices.ContainsFunc(c.Entries, inBody) {
		return c, nil
	}
	uses := map[string]int{}
	for _, e := range c.Entries {
		uses[e.Node.ID]++
	}
	free, ids, originals := c.Document.FreeIDs(), map[*Entry]string{}, map[*Node]*Node{}
	var moved []*Node
	var without func(s *Scope) *Body
	without = func(s *Scope) *Body {
		body := s.Body.Clone()
		body.Nodes = body.Nodes[:0]
		for _, e := range s.Entries {
			n := e.Node
			switch {
			case inBody(e):
				variable := n.Clone()
				if uses[n.ID] > 1 {
					variable = n.Renamed(free(n.ID))
					body.Nodes = append(body.Nodes,
						&Node{ID: n.ID, Op: "identity", Inputs: []Ref{{Node: variable.ID}}, Position: n.Position})
				}
				variable.Position = nil
				moved, ids[e], originals[variable] = append(moved, variable), variable.ID, n
				continue
			case len(e.Bodies) > 0:
				n = n.Clone()
				for i, inner := range e.Bodies {
					n.Bodies[i] = without(inner)
				}
			}
			body.Nodes = append(body.Nodes, n)
		}
		return body
	}
	doc, options := *c.Document, c.options
	doc.Body = *without(c.Top)
	doc.Nodes = append(doc.Nodes, moved...)
	if data := options.Data; data != nil {
		options.Data = func(n *Node) (*tensor.Tensor, error) { return data(cmp.Or(originals[n], n)) }
	}
	return doc.Check(options), ids
}
