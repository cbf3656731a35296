package assets

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
)

// Example describes one of the Examples.
type Example struct {
	// Name is the file's, without ".json".
	Name         string
	Title, About string
}

// described lists examples in the order that a newcomer should meet them.
var described = []Example{
	{"linear-regression", "Linear regression", "A slope, an intercept and a squared error: the smallest graph that can learn."},
	{"classifier", "Linear classifier", "A matrix product, softmax and cross-entropy, on a few points."},
	{"spirals", "Spirals", "Two hidden layers tell apart points that no straight line can."},
	{"newton", "Newton's method", "A loop that finds square roots. Step into it and watch each pass."},
	{"mnist-logistic", "Digits, in one layer", "Logistic regression on the pixels of MNIST's images."},
	{"mnist-cnn", "Digits, by convolution", "Two rounds of convolution and pooling on MNIST's images."},
	{"recurrent", "Recurrent network", "A loop that carries its memory along a sequence."},
	{"attention", "Self-attention", "Queries, keys and values over a sequence of tokens."},
	{"fault-softmax", "Find the NaN: softmax", "The loss is NaN. Find the first node that goes wrong, and why."},
	{"fault-where", "Find the NaN: where", "The loss is finite, and yet its gradient is NaN."},
	{"fault-recurrent", "Find the NaN: a loop", "All is well for a hundred passes, and then it is not."},
}

// ListExamples describes every file of Examples. One that has no description comes last, under its name.
func ListExamples() []Example {
	files, _ := fs.Glob(Examples(), "*.json") // the pattern is valid
	var list []Example
	for _, example := range described {
		if i := slices.Index(files, example.Name+".json"); i >= 0 {
			list, files = append(list, example), slices.Delete(files, i, i+1)
		}
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		words := cmp.Or(strings.NewReplacer("-", " ", "_", " ").Replace(name), file)
		list = append(list, Example{name, strings.ToUpper(words[:1]) + words[1:], "An example graph."})
	}
	return list
}
