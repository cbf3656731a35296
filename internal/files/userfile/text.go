package userfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TextReader decodes as Text does, but leaves line ends as they are.
func TextReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Text returns a copy of data with \n line ends and no byte-order mark. What that
// marks as UTF-16 becomes UTF-8. All other bytes stay as they are, valid or not.
func Text(data []byte) []byte {
	data, _, _ = transform.Bytes(decoder(), data) // it replaces what it cannot decode
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
