package ui

import (
	"bytes"
	"encoding/binary"
)

// withLineGap returns a copy of a DejaVu font whose lines are a little taller.
// Fyne rounds a line's baseline down the screen and then clips to the line's
// height, which in a font with no gap cuts the tails off g, p and y.
func withLineGap(ttf []byte) []byte {
	const (
		gap = 128 // a sixteenth of an em, which makes a line of body text 16 high

		// Places in a TrueType file, its table records and its hhea table.
		tableCountAt, firstRecordAt = 4, 12
		recordSize, tableOffsetAt   = 16, 8
		lineGapAt                   = 8
	)
	ttf = bytes.Clone(ttf)
	for i := range int(binary.BigEndian.Uint16(ttf[tableCountAt:])) {
		if record := ttf[firstRecordAt+i*recordSize:]; bytes.HasPrefix(record, []byte("hhea")) {
			table := ttf[binary.BigEndian.Uint32(record[tableOffsetAt:]):]
			binary.BigEndian.PutUint16(table[lineGapAt:], gap)
		}
	}
	return ttf
}
