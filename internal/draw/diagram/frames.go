package diagram

import (
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
)

// frames returns the unfolded groups, outer ones first. One that holds a single box or group gets no frame.
func (d *Diagram) frames() (frames []render.Group) {
	around := func(box *Box) string {
		if box.Group != "" {
			return edit.ParentGroup(box.Group)
		}
		return box.Members[0].Group
	}
	children := map[string]int{}
	for _, box := range d.Boxes {
		for group := around(box); group != ""; group = edit.ParentGroup(group) {
			if children[group]++; children[group] > 1 {
				break
			}
		}
	}
	if len(children) == 0 {
		return nil
	}
	// frameOf has the index of a group's frame, or else of the nearest one round it.
	frameOf := map[string]int{"": -1}
	var unseen []string
	for i, box := range d.Boxes {
		group := around(box)
		frame, known := frameOf[group]
		for ; !known; frame, known = frameOf[group] {
			unseen, group = append(unseen, group), edit.ParentGroup(group)
		}
		for ; len(unseen) > 0; unseen = unseen[:len(unseen)-1] {
			if group = unseen[len(unseen)-1]; children[group] > 1 {
				id := GroupID(group)
				title := group
				if frame >= 0 {
					title = id[len(frames[frame].ID)+1:]
				}
				frames = append(frames, render.Group{ID: id, Title: title, Group: layout.Group{Parent: frame}})
				frame = len(frames) - 1
			}
			frameOf[group] = frame
		}
		if frame >= 0 {
			frames[frame].Nodes = append(frames[frame].Nodes, i)
		}
	}
	return frames
}
