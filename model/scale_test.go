package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

// largeGraphs give the members of a file of about n nodes, each large in another way.
var largeGraphs = map[string]func(n int) string{
	"chain": func(n int) string {
		return `"nodes": [{"id": "n0", "op": "variable", "attrs": {"trainable": true}, "value": 1}, ` +
			repeated(n, `{"id": "n%[2]d", "op": "neg", "inputs": ["n%[1]d"]}`) +
			fmt.Sprintf(`, {"id": "loss", "op": "sum", "inputs": ["n%d"]}], "view": {"positions": {%s}}`, n, repeated(n, `"n%d": [%d, 0]`))
	},
	"variables and outputs": func(n int) string {
		return `"nodes": [{"id": "s0", "op": "constant", "value": 0}, ` +
			repeated(n/2, `{"id": "w%[1]d", "op": "variable", "attrs": {"trainable": true}, "value": 1}, {"id": "s%[2]d", `+
				`"op": "add", "inputs": ["s%[1]d", "w%[1]d"]}`) +
			fmt.Sprintf(`], "outputs": [{"name": "loss", "node": "s%d"}, %s]`, n/2, repeated(n/2, `{"name": "o%d", "node": "s%d"}`))
	},
	"inputs of one node": func(n int) string {
		return `"nodes": [` + repeated(n/2, `{"id": "w%[1]d", "op": "variable", "attrs": {"trainable": true}, "value": [%[2]d]}`) +
			`, {"id": "all", "op": "concat", "inputs": [` + repeated(n/2, `"w%[1]d"`) +
			`]}, {"id": "loss", "op": "sum", "inputs": ["all"]}]`
	},
	"problems": func(n int) string {
		return `"nodes": [{"id": "loss", "op": "variable", "attrs": {"trainable": true}, "value": 1}, ` +
			repeated(n/2, `{"id": "a%[1]d", "op": "neg", "inputs": ["gone%[2]d"]}, {"id": "b%[1]d", "op": "Wobble"}`) +
			`], "outputs": ["loss"]`
	},
}

// repeated formats each number below n, with the one after it.
func repeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i, i+1)
	}
	return strings.Join(parts, ", ")
}

func openDeriveAndSave(tb testing.TB, text []byte) {
	doc := must(model.Decode(text, ""))
	derived, _, err := doc.Derive(model.Options{}, "loss")
	if err != nil {
		tb.Fatal(err)
	}
	if len(check(derived).Warnings) > 0 || len(derived.Encode()) < len(text)/2 {
		tb.Fatal("the gradient is stale, or the file has shrunk")
	}
}

func TestLargeGraphsOpenDeriveAndSave(t *testing.T) {
	for _, build := range largeGraphs {
		openDeriveAndSave(t, []byte(header+build(20_000)+"}"))
	}
}

func BenchmarkOpenDeriveAndSave(b *testing.B) {
	for name, build := range largeGraphs {
		for _, n := range []int{10_000, 100_000} {
			text := []byte(header + build(n) + "}")
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for b.Loop() {
					openDeriveAndSave(b, text)
				}
			})
		}
	}
}

// BenchmarkOpen decodes and checks a file of many nodes, and one of many numbers.
func BenchmarkOpen(b *testing.B) {
	row := "[" + strings.Repeat("0.123456, ", 499) + "NaN]"
	numbers := header + `"nodes": [{"id": "w", "op": "constant", "value": [` + strings.Repeat(row+", ", 499) + row + "]}]}"
	for name, text := range map[string][]byte{"nodes": doctest.Large(20_000), "numbers": []byte(numbers)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				doc, err := model.Decode(text, "")
				if err != nil || len(doc.Check(model.Options{}).Problems) > 0 {
					b.Fatal("the graph does not open", err)
				}
			}
		})
	}
}
