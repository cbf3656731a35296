package model

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/gradwire/gradwire/internal/format/notation"
)

// Init says how a parameter's first value is drawn.
type Init struct {
	// Kind is constant, uniform, gaussian, glorot or he.
	Kind string `json:"kind"`
	// Mean is the constant, or the centre of the others.
	Mean float64 `json:"mean,omitempty"`
	// Scale is a Gaussian's deviation or half a uniform's width, and multiplies those of Glorot and He. 0 stands for 1.
	Scale float64 `json:"scale,omitempty"`
	// FanIn and FanOut serve Glorot and He. With 0, they are those of a matrix [in,out] or of filters [out,in,...].
	FanIn  int   `json:"fanIn,omitempty"`
	FanOut int   `json:"fanOut,omitempty"`
	Seed   int64 `json:"seed,omitempty"`
}

// Update says that each step of training stores an output of a node in the variable at one of its inputs.
// It names no node, so it survives renaming and copying.
type Update struct {
	Output int `json:"output"`
	Input  int `json:"input"`
}

// takeIfOurs moves a member into the value that into points to. One of any other design stays.
func takeIfOurs[T any](object fields, name string, into *T) {
	if isAbsent(object[name]) {
		return
	}
	var value T
	decoder := json.NewDecoder(bytes.NewReader(object[name]))
	if decoder.DisallowUnknownFields(); decoder.Decode(&value) == nil {
		*into = value
		delete(object, name)
	}
}

func (n *Node) readTraining(object fields) {
	takeIfOurs(object, "init", &n.Init)
	takeIfOurs(object, "frozen", &n.Frozen)
	takeIfOurs(object, "mode", &n.Mode)
	takeIfOurs(object, "updates", &n.Updates)
}

func (n *Node) writeTraining(m *members) {
	if n.Init != nil {
		m.add("init", asJSON(n.Init))
	}
	m.add("frozen", ifTrue(n.Frozen)).add("mode", ifTrue(n.Mode)).add("updates", listOf(n.Updates, asJSON))
}

// asJSON gives nil for a value that holds NaN or an infinity.
func asJSON[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	return notation.OneLine(text)
}

// dataSets has the members of "training" that hold feeds by id, and where a node keeps each.
var dataSets = map[string]func(*Node) **Feed{
	"data":       func(n *Node) **Feed { return &n.TrainingData },
	"validation": func(n *Node) **Feed { return &n.ValidationData },
}

// training reads the settings, and moves the data files onto the nodes that they name.
func (r *reader) training(d *Document) {
	if d.Training = notation.Members(d.unknown.own["training"]); d.Training == nil {
		return
	}
	delete(d.unknown.own, "training")
	for name, of := range dataSets {
		feeds := notation.Members(d.Training[name])
		if feeds == nil {
			continue
		}
		for _, n := range d.Nodes {
			if raw := feeds[n.ID]; raw != nil {
				quiet := &reader{text: r.text, dir: r.dir}
				if feed := quiet.feed(raw); quiet.err == nil {
					*of(n) = feed
					delete(feeds, n.ID)
				}
			}
		}
		if d.Training[name] = newMembers().rest(feeds).line(); len(feeds) == 0 {
			delete(d.Training, name)
		}
	}
}

func (w *writer) training(d *Document) []byte {
	settings := fields{}
	maps.Copy(settings, d.Training)
	for name, of := range dataSets {
		feeds := fields{}
		maps.Copy(feeds, notation.Members(settings[name]))
		for _, n := range d.Nodes {
			if feed := *of(n); feed != nil {
				feeds[n.ID] = w.feed(feed)
			}
		}
		if len(feeds) > 0 {
			settings[name] = newMembers().rest(feeds).line()
		}
	}
	return lines("{}", "  ", newMembers().rest(settings).list)
}
