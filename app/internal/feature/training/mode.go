package training

import (
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// modeSwitch shows whether a run is in training or in inference mode, for a graph in which they differ.
type modeSwitch struct {
	h      host.Host
	action host.Action
	button *ui.Button
}

const inferenceText, trainingModeText = "◐ Inference", "◑ Training"

func newModeSwitch(h host.Host) *modeSwitch {
	m := &modeSwitch{h: h}
	m.action = host.Action{Label: "Switch between training and inference mode", Do: m.toggle}
	m.button = host.Button(h, inferenceText, m.action)
	m.button.Hide()
	return m
}

// state returns the id of the mode's variable, or nothing, and whether it says training.
func (m *modeSwitch) state() (id string, training bool) {
	for _, n := range m.h.Document().Current().Nodes {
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
		m.h.Tell("The modes differ only in a graph with a dropout or batchNorm layer")
		return
	}
	m.h.Document().Apply("switch the mode",
		edit.Change(m.h.Document().Current(), nil, func(n *model.Node) { n.Value = model.TensorLiteral(tensor.Scalar(!training)) }, id))
}

func (m *modeSwitch) refresh() {
	id, training := m.state()
	if m.button.SetText(inferenceText); training {
		m.button.SetText(trainingModeText)
	}
	m.button.Hidden = id == ""
}
