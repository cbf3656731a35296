package app

import (
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// modeSwitch shows whether a run is in training or in inference mode, for a graph in which they differ.
type modeSwitch struct {
	e      *editor
	action action
	button *ui.Button
}

const inferenceText, trainingModeText = "◐ Inference", "◑ Training"

func newModeSwitch(e *editor) *modeSwitch {
	m := &modeSwitch{e: e}
	m.action = action{label: "Switch between training and inference mode", do: m.toggle}
	m.button = e.button(inferenceText, m.action)
	m.button.Hide()
	return m
}

// state returns the id of the mode's variable, or nothing, and whether it says training.
func (m *modeSwitch) state() (id string, training bool) {
	for _, n := range m.e.doc.Nodes {
		if n.Mode && n.Value != nil {
			value, err := n.Value.Tensor(tensor.Bool)
			return n.ID, err == nil && value.Len() == 1 && value.Float(0) != 0
		}
	}
	return "", false
}

func (m *modeSwitch) toggle() {
	id, training := m.state()
	if id == "" {
		m.e.tell("The modes differ only in a graph with a dropout or batchNorm layer")
		return
	}
	m.e.apply("switch the mode", edit.Change(m.e.doc, nil, func(n *model.Node) { n.Value = model.TensorLiteral(tensor.Scalar(!training)) }, id))
}

func (m *modeSwitch) refresh() {
	id, training := m.state()
	if m.button.SetText(inferenceText); training {
		m.button.SetText(trainingModeText)
	}
	if hidden := id == ""; hidden != m.button.Hidden {
		m.button.Hidden = hidden
		m.e.toolbar.content.Refresh()
	}
}
