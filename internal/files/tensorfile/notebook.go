package tensorfile

import (
	"fmt"
	"strconv"
)

// notebook collects what the user should know about how a file was read.
type notebook struct {
	notes []note
	// hasRows says that Options.Rows has been applied.
	hasRows bool
}

type note struct {
	topic, text string
	repeats     int
}

func (n *notebook) add(text string) {
	n.notes = append(n.notes, note{text: text})
}

// addOnce words only the first note on a topic and counts the rest, so that a
// million empty cells give one line.
func (n *notebook) addOnce(topic string, text func() string) {
	for i := range n.notes {
		if n.notes[i].topic == topic {
			n.notes[i].repeats++
			return
		}
	}
	n.notes = append(n.notes, note{topic: topic, text: text()})
}

// about returns the notes, each beginning with path.
func (n *notebook) about(path string) []string {
	var lines []string
	for _, note := range n.notes {
		line := path + ": " + note.text
		if note.repeats > 0 {
			line += fmt.Sprintf(" (and %d more like it)", note.repeats)
		}
		lines = append(lines, line)
	}
	return lines
}

// excerpt quotes text from a file, shortened to suit a one-line message.
func excerpt(text string) string {
	const most = 40
	shown := 0
	for at := range text {
		if shown++; shown > most {
			return strconv.Quote(text[:at] + "…")
		}
	}
	return strconv.Quote(text)
}

// skipped notes a line that holds no values.
func (n *notebook) skipped(what string, r row) {
	n.addOnce(what, func() string { return fmt.Sprintf("skipped the %s on %v", what, r) })
}
