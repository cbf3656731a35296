package tensor

import (
	"strings"
	"sync"
)

// A String element is the number of its text in a table that lasts as long as the program. So equal
// texts have equal bits, zero is the empty text, and whatever moves elements about can move these.
var interned = textTable{numbers: map[string]uint32{"": 0}, texts: []string{""}}

type textTable struct {
	mutex   sync.RWMutex
	numbers map[string]uint32
	texts   []string
}

func (t *textTable) text(number uint64) string {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	if number >= uint64(len(t.texts)) {
		return ""
	}
	return t.texts[number]
}

func (t *textTable) number(text string) uint32 {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	number, known := t.numbers[text]
	if !known {
		number, text = uint32(len(t.texts)), strings.Clone(text)
		t.numbers[text], t.texts = number, append(t.texts, text)
	}
	return number
}

// Strings returns a tensor of texts, which Text reads. Its Bytes have a meaning only within this process.
func Strings(texts []string, shape ...int) (*Tensor, error) {
	numbers := make([]uint32, len(texts))
	for i, text := range texts {
		numbers[i] = interned.number(text)
	}
	return FromBytes(String, asBytes(numbers), shape...)
}
