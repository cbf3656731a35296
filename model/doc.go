// Package model holds the document: a graph as the user edits it and as it is saved.
//
// A Document may hold cycles, gaps and unknown ops, and it always saves. Fields
// that this version does not know are kept. Checking one gives every type that
// can be known, located problems, and the checked graph of its valid part.
//
// Documents share their nodes and bodies, so nothing here changes one in place
// and neither should a caller: copy what is to change, as [Document.Edit] does.
//
// # Running a file
//
//	doc, err := model.Open("graph.json")
//	checked := doc.Check(model.Options{})
//	target, err := checked.Find("loss")
//	loss, err := target.Value()
//	results, err := engine.Evaluate(ctx, checked.Feeds, loss)
//
// Data comes from [Options].Data. Checking does not read the files that a [Feed] names.
//
// # Making one
//
// [FromGraph] turns what package ops built into a Document, [Document.Derive]
// adds a gradient to one, and [Document.Save] writes it.
//
// # Two views of a graph
//
// A [Node] in a [Body] is what the file says. An [Entry] in a [Scope] is what a
// check found out about it, and leads to its node in the checked graph.
package model
