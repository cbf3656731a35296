package host

import (
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/model"
)

var NodeColumn = ui.Column{Title: "node", Width: 170}

// NodeList is a table for a page, in which a click on a row leads to its node.
type NodeList struct {
	*ui.RowList
	rows []NodeRow
	// OnNode answers a click on a row, and onNoNode one on a row that has no node.
	OnNode   func(*model.Entry)
	OnNoNode func(NodeRow)
}

type NodeRow struct {
	Entry *model.Entry
	ui.Row
}

func NewNodeList(h Host, empty string, columns ...ui.Column) *NodeList {
	l := &NodeList{RowList: ui.NewRowList(empty, columns...), OnNode: h.View().GoTo}
	l.OnTapped = func(row int) {
		if entry := l.rows[row].Entry; entry != nil {
			l.OnNode(entry)
		} else if l.OnNoNode != nil {
			l.OnNoNode(l.rows[row])
		}
	}
	return l
}

func (l *NodeList) SetNodes(rows []NodeRow) {
	plain := make([]ui.Row, len(rows))
	for i, row := range rows {
		plain[i] = row.Row
	}
	l.rows = rows
	l.SetRows(plain)
}
