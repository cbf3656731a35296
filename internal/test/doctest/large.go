package doctest

import (
	"fmt"
	"strings"
)

// Large returns the file of a valid graph of about that many nodes, with three wires
// for every two. It is made of chains of 100, each of which starts at a variable cK/0.
func Large(nodes int) []byte {
	const length = 100
	var lines, positions []string
	for i := range nodes {
		id := func(back int) string { return fmt.Sprintf(`"c%d/%d"`, i/length, max(i%length-back, 0)) }
		rest := fmt.Sprintf(`"op": "tanh", "inputs": [%s]`, id(1))
		switch step := i % length; {
		case step == 0:
			rest = `"op": "variable", "attrs": {"shape": [2, 2], "trainable": true}, "value": [[1, 2], [3, 4]]`
		case step%2 == 1 || step == 2:
			rest = fmt.Sprintf(`"op": "add", "inputs": [%s, %s]`, id(1), id(7))
		case step%10 == 0:
			rest = fmt.Sprintf(`"op": "transpose", "inputs": [%s], "attrs": {"order": [1, 0]}`, id(1))
		}
		lines = append(lines, fmt.Sprintf(`{"id": %s, %s, "group": "c%d"}`, id(0), rest, i/length))
		positions = append(positions, fmt.Sprintf(`%s: [%d, %d]`, id(0), i%length*200, i/length*120))
	}
	return fmt.Appendf(nil, `{"format": "gradwire", "version": 1, "nodes": [%s], "view": {"positions": {%s}}}`,
		strings.Join(lines, ",\n"), strings.Join(positions, ",\n"))
}
