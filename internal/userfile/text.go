package userfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns data as UTF-8 with \n line ends and no byte-order mark. Data that
// is neither valid UTF-8 nor marked as UTF-16 is taken as Windows-1252. The
// result shares data if nothing needs changing.
func Text(data []byte) []byte {
	data = bytes.TrimLeft(data, "\ufeff")
	if !utf8.Valid(data) {
		// These decoders replace what they cannot decode, so they never fail.
		data, _, _ = transform.Bytes(unicode.BOMOverride(charmap.Windows1252.NewDecoder()), data)
	}
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
