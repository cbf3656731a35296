package tensorfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/gradwire/gradwire/internal/base/mapped"
)

// Holds reports which of arrays a safetensors file has under the same name, bit for bit, and how many bytes those are.
// It loads no array whole. A name is found only once, and a file that cannot be read holds nothing.
func Holds(file io.ReaderAt, arrays []Named) (held []bool, size int64) {
	start := make([]byte, safetensorsLengthSize+1)
	if _, err := file.ReadAt(start, 0); err != nil || !isSafetensors(start) {
		return nil, 0
	}
	header := make([]byte, binary.LittleEndian.Uint64(start))
	if _, err := file.ReadAt(header, safetensorsLengthSize); err != nil {
		return nil, 0
	}
	records, err := parseSafetensorsHeader(header)
	if err != nil {
		return nil, 0
	}
	byName := make(map[string]safetensorsRecord, len(records))
	for _, record := range records {
		byName[record.name] = record
	}
	held, buffer := make([]bool, len(arrays)), make([]byte, 256<<10)
	for i, array := range arrays {
		record := byName[array.Name]
		want, data := toSafetensors(array)
		held[i] = record.DType == want.DType && record.trueType == want.trueType && slices.Equal(record.Shape, want.Shape) &&
			hasBytesAt(file, int64(safetensorsLengthSize+len(header)+record.Offsets[0]), data, buffer)
		if mapped.Evict(data); held[i] {
			size += int64(len(data))
			delete(byName, array.Name)
		}
	}
	return held, size
}

func hasBytesAt(file io.ReaderAt, offset int64, want, buffer []byte) bool {
	for part := range slices.Chunk(want, len(buffer)) {
		n, _ := file.ReadAt(buffer[:len(part)], offset) // a short read differs
		if offset += int64(n); !bytes.Equal(buffer[:n], part) {
			return false
		}
	}
	return true
}
