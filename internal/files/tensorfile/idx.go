package tensorfile

import (
	"encoding/binary"
	"slices"
)

// An IDX file holds two zero bytes, an element code, the number of axes, their
// sizes in four bytes each, and the elements, all big-endian.
const idxSizesAt = 4

func idxElement(data []byte) (element, bool) {
	if len(data) < idxSizesAt || data[0] != 0 || data[1] != 0 || data[2] == 0 {
		return element{}, false
	}
	return findElement(func(e element) bool { return e.idx == data[2] })
}

func isIDX(data []byte) bool {
	_, ok := idxElement(data)
	return ok
}

func decodeIDX(data []byte, log *notebook) (array, error) {
	bodyAt := idxSizesAt + 4*int(data[3])
	if len(data) < bodyAt {
		return array{}, cutOff("in its header")
	}
	e, _ := idxElement(data)
	stored := arrayOf(e.dtype, nil)
	stored.bigEndian = true
	for size := range slices.Chunk(data[idxSizesAt:bodyAt], 4) {
		stored.shape = append(stored.shape, int(binary.BigEndian.Uint32(size)))
	}
	return stored.at(data[bodyAt:], log)
}
