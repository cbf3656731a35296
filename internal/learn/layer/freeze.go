package layer

import "github.com/gradwire/gradwire/model"

// FreezeEach returns doc with each parameter, at any depth, frozen or thawed as frozen says.
func FreezeEach(doc *model.Document, frozen func(place model.Place, parameter *model.Node) bool) *model.Document {
	return ChangeVariables(doc, func(place model.Place, n *model.Node) *model.Node {
		if isParameter(n) && frozen(place, n) != n.Frozen {
			n = n.Clone()
			setFrozen(n, !n.Frozen)
		}
		return n
	})
}

// Imported reports whether n is a value of an ONNX model. A parameter that is may really be a buffer, since models do not always say.
func Imported(n *model.Node) bool { return n.Origin != nil && len(n.Origin.Elements) > 0 }
