package edit

import (
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

// BenchmarkEdit times edits to 10,000 nodes and 15,000 wires, and apart from them the check that follows each.
func BenchmarkEdit(b *testing.B) {
	doc := must(model.Decode(doctest.Large(10_000), ""))
	checked := doc.Check(model.Options{})
	for _, c := range []struct {
		name string
		edit func() *model.Document
	}{
		{"move", func() *model.Document {
			return Change(doc, nil, func(n *model.Node) { n.Position = &model.Position{} }, "c50/0")
		}},
		{"value", func() *model.Document { return Change(doc, nil, func(n *model.Node) { n.Value = number(2) }, "c50/0") }},
		{"connect", func() *model.Document { return Connect(doc, nil, ref("c49/99"), "c50/1", 0) }},
		{"delete", func() *model.Document { return Delete(doc, nil, "c50/0") }},
		{"rename", func() *model.Document { return must(Rename(doc, nil, "c50/0", "w")) }},
		{"add", func() *model.Document { added, _ := Add(doc, nil, "constant", model.Position{}); return added }},
	} {
		b.Run(c.name+"/edit", func(b *testing.B) {
			for b.Loop() {
				c.edit()
			}
		})
		b.Run(c.name+"/check", func(b *testing.B) {
			for edited := c.edit(); b.Loop(); {
				checked.Recheck(edited, model.Options{})
			}
		})
	}
}

func BenchmarkOpen100000(b *testing.B) {
	for text := doctest.Large(100_000); b.Loop(); {
		doc, _ := Distinguish(must(model.Decode(text, "")))
		if problems := doc.Check(model.Options{}).Problems; len(problems) > 0 {
			b.Fatal(problems[0])
		}
	}
}
