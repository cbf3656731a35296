package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/tensor"
)

const (
	safetensorsLengthSize  = 8
	safetensorsMetadataKey = "__metadata__"
	// safetensorsMostHeader is the limit that the reference implementation sets.
	safetensorsMostHeader = 100_000_000
)

// safetensorsRecord is one entry of the JSON header.
type safetensorsRecord struct {
	name    string
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

func isSafetensors(data []byte) bool {
	return len(data) > safetensorsLengthSize && data[safetensorsLengthSize] == '{' &&
		binary.LittleEndian.Uint64(data) <= safetensorsMostHeader
}

func listSafetensors(data []byte) ([]entry, error) {
	bodyAt := safetensorsLengthSize + int(binary.LittleEndian.Uint64(data))
	if bodyAt > len(data) {
		return nil, cutOff("in its header")
	}
	const bytesPerHeaderByte = 24 // a long shape, as its slice regrows
	if err := memory.Spend(int64(bodyAt) * bytesPerHeaderByte); err != nil {
		return nil, fmt.Errorf("its header %w", err)
	}
	records, err := parseSafetensorsHeader(data[safetensorsLengthSize:bodyAt])
	if err != nil {
		return nil, fmt.Errorf("the safetensors header is damaged; download or save the file again (%w)", err)
	}
	body := data[bodyAt:]
	entries := make([]entry, len(records))
	for i, record := range records {
		if record.Offsets[1] > len(body) {
			return nil, cutOff(fmt.Sprintf("before the end of array %q", record.name))
		}
		entries[i] = entry{record.name, func(log *notebook) (*tensor.Tensor, error) {
			return record.decode(body[record.Offsets[0]:record.Offsets[1]], log)
		}}
	}
	return entries, nil
}

// parseSafetensorsHeader goes token by token, since a map would lose the order.
func parseSafetensorsHeader(header []byte) ([]safetensorsRecord, error) {
	decoder := json.NewDecoder(bytes.NewReader(header))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var records []safetensorsRecord
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := key.(string)
		if seen[name] {
			return nil, fmt.Errorf("it lists %q twice", name)
		}
		seen[name] = true
		if name == safetensorsMetadataKey {
			err = decoder.Decode(new(json.RawMessage))
		} else {
			records = append(records, safetensorsRecord{name: name})
			err = decoder.Decode(&records[len(records)-1])
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	return records, checkDisjoint(records)
}

// checkDisjoint ensures that tensors which share the file never share elements.
func checkDisjoint(records []safetensorsRecord) error {
	end := 0
	for _, record := range slices.SortedFunc(slices.Values(records), func(a, b safetensorsRecord) int {
		return slices.Compare(a.Offsets[:], b.Offsets[:])
	}) {
		if record.Offsets[0] < end || record.Offsets[1] < record.Offsets[0] {
			return fmt.Errorf("the offsets of %q overlap or run backwards", record.name)
		}
		end = record.Offsets[1]
	}
	return nil
}

func (r safetensorsRecord) decode(data []byte, log *notebook) (*tensor.Tensor, error) {
	if r.DType == "" || r.Shape == nil {
		return nil, errors.New("the header is damaged: it gives no dtype or no shape")
	}
	e, ok := findElement(func(e element) bool { return e.safetensors == r.DType })
	if !ok {
		return nil, fmt.Errorf("%w the type %s; convert it to float32 before saving", errElementType, excerpt(r.DType))
	}
	stored := layout{element: e, shape: r.Shape}
	if length, err := stored.byteCount(); err == nil && length != len(data) {
		return nil, fmt.Errorf("the header is damaged: shape %v of %s needs %d bytes, not %d", stored.shape, r.DType, length, len(data))
	}
	return stored.decode(data, log)
}

// EncodeSafetensors writes arrays in the safetensors format. The header keeps
// their order; their bytes go widest type first, so that each is aligned.
func EncodeSafetensors(w io.Writer, arrays []Named) error {
	names, err := checkNames(arrays)
	if err != nil {
		return err
	}
	if names[safetensorsMetadataKey] {
		return fmt.Errorf("safetensors keeps the name %q for itself; use .npz", safetensorsMetadataKey)
	}
	widestFirst := slices.SortedStableFunc(slices.Values(arrays), func(a, b Named) int {
		return cmp.Compare(b.Tensor.DType().Size(), a.Tensor.DType().Size())
	})
	offsets, end := map[string][2]int{}, 0
	for _, array := range widestFirst {
		start := end
		end += len(array.Tensor.Bytes())
		offsets[array.Name] = [2]int{start, end}
	}
	header, err := safetensorsHeader(arrays, offsets)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, array := range widestFirst {
		if _, err := w.Write(littleEndianBytes(array.Tensor)); err != nil {
			return err
		}
	}
	return nil
}

func safetensorsHeader(arrays []Named, offsets map[string][2]int) ([]byte, error) {
	members := make([][]byte, len(arrays))
	for i, array := range arrays {
		member, err := json.Marshal(map[string]safetensorsRecord{array.Name: {
			DType:   elementOf(array.Tensor.DType()).safetensors,
			Shape:   append([]int{}, array.Tensor.Shape()...), // a scalar's must be [], not null
			Offsets: offsets[array.Name],
		}})
		if err != nil {
			return nil, err
		}
		members[i] = member[1 : len(member)-1]
	}
	header := fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
	return append(header, padding(len(header), 8)...), nil
}
