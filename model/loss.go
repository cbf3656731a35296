package model

import "github.com/gradwire/gradwire/ops"

// GuessLoss returns the ID of what is called "loss", or else of the only loss op, or else "".
// It is what training minimises when the document's settings name nothing.
func (c *Checked) GuessLoss() (id string) {
	if _, err := c.Find("loss"); err == nil {
		return "loss"
	}
	for _, n := range c.Document.Nodes {
		if n.Is(ops.Loss) {
			if id != "" {
				return ""
			}
			id = n.ID
		}
	}
	return id
}
