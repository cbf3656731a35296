package tensorfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/tensor"
)

// NumPy pads each text with NULs to the length of the longest. A character takes four bytes in its type U, and one in S.
const runeSize = 4

func allocateTexts(count, size int) ([]string, error) {
	const bytesPerText = 96 // its header here, and its entry in package tensor's table
	if err := memory.Spend(int64(count)*bytesPerText + 2*int64(size)); err != nil {
		return nil, fmt.Errorf("an array of %d texts %w", count, err)
	}
	return make([]string, count), nil
}

// numpyTexts takes characters in the host's byte order.
func (a array) numpyTexts() (*tensor.Tensor, error) {
	texts, err := allocateTexts(a.shape.Size(), len(a.data))
	if err != nil {
		return nil, err
	}
	for i := range texts {
		text := a.data[i*a.size:][:a.size]
		if a.word == runeSize {
			var encoded []byte
			for c := range slices.Chunk(text, runeSize) {
				r := rune(binary.NativeEndian.Uint32(c))
				if encoded = utf8.AppendRune(encoded, r); !utf8.ValidRune(r) {
					return nil, fmt.Errorf("the text at %v is not valid Unicode", a.shape.Index(i))
				}
			}
			text = encoded
		}
		texts[i] = string(bytes.TrimRight(text, "\x00"))
	}
	return tensor.Strings(texts, a.shape...)
}

// toNumPyTexts returns the code of t's type in NumPy, and its bytes there.
func toNumPyTexts(t *tensor.Tensor) (code string, data []byte, err error) {
	longest := 1
	for i := range t.Len() {
		text := t.Text(i)
		if !utf8.ValidString(text) || strings.HasSuffix(text, "\x00") {
			return "", nil, fmt.Errorf("NumPy cannot hold the text at %v, which is not Unicode or ends in a NUL; use .safetensors",
				t.Shape().Index(i))
		}
		longest = max(longest, utf8.RuneCountInString(text))
	}
	if data, err = allocateBytes(t.Len() * longest * runeSize); err != nil {
		return "", nil, err
	}
	for i := range t.Len() {
		for at, c := range []rune(t.Text(i)) {
			binary.LittleEndian.PutUint32(data[(i*longest+at)*runeSize:], uint32(c))
		}
	}
	return fmt.Sprint("U", longest), data, nil
}

// Safetensors has no texts. There they are bytes: for each text its length, in four bytes, and then itself.
const textLengthSize = 4

func joinTexts(t *tensor.Tensor) (data []byte) {
	for i := range t.Len() {
		text := t.Text(i)
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(text))), text...)
	}
	return data
}

func splitTexts(data []byte, shape tensor.Shape) (*tensor.Tensor, error) {
	damaged := errors.New("its texts are damaged; save the file again")
	if checkHeaderShape(shape) != nil || shape.Size() > len(data)/textLengthSize {
		return nil, damaged
	}
	texts, err := allocateTexts(shape.Size(), len(data))
	if err != nil {
		return nil, err
	}
	for i := range texts {
		if len(data) < textLengthSize {
			return nil, damaged
		}
		end := textLengthSize + int64(binary.LittleEndian.Uint32(data))
		if end > int64(len(data)) {
			return nil, damaged
		}
		texts[i], data = string(data[textLengthSize:end]), data[end:]
	}
	if len(data) > 0 {
		return nil, damaged
	}
	return tensor.Strings(texts, shape...)
}
