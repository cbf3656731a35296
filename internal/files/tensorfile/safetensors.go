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

	"github.com/gradwire/gradwire/internal/base/mapped"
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
	name string
	// trueType is what the metadata has under trueTypeKey.
	trueType string
	DType    string `json:"dtype"`
	Shape    []int  `json:"shape"`
	Offsets  [2]int `json:"data_offsets"`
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
		entries[i] = entry{record.name, func(log *notebook) (array, error) {
			return record.array(body[record.Offsets[0]:record.Offsets[1]], log)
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
	var metadata map[string]string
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
			var raw json.RawMessage
			err = decoder.Decode(&raw)
			_ = json.Unmarshal(raw, &metadata) // what is not text is not ours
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
	for i, record := range records {
		records[i].trueType = metadata[trueTypeKey+record.name]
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

func (r safetensorsRecord) array(data []byte, log *notebook) (array, error) {
	if r.DType == "" || r.Shape == nil {
		return array{}, errors.New("the header is damaged: it gives no dtype or no shape")
	}
	e, ok := findElement(func(e element) bool { return e.safetensors == r.DType })
	if !ok {
		return array{}, fmt.Errorf("%w the type %s; convert it to float32 before saving", errElementType, excerpt(r.DType))
	}
	stored := arrayOf(e.dtype, r.Shape)
	if err := checkHeaderShape(r.Shape); err != nil {
		return array{}, err
	}
	if length := (stored.shape.Size()*e.dtype.Bits() + 7) / 8; length != len(data) {
		return array{}, fmt.Errorf("the header is damaged: shape %v of %s needs %d bytes, not %d", stored.shape, r.DType, length, len(data))
	}
	if e.dtype == tensor.Float4E2M1 {
		stored = arrayOf(tensor.Uint8, tensor.Shape{len(data)})
		stored.restore = func(packed *tensor.Tensor) (*tensor.Tensor, error) { return unpackFloat4(packed.Bytes(), r.Shape) }
	} else if r.trueType != "" {
		stored.restore = r.inTrueType
	}
	return stored.at(data, log)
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
	records, bodies, order := make([]safetensorsRecord, len(arrays)), make([][]byte, len(arrays)), make([]int, len(arrays))
	for i, array := range arrays {
		records[i], bodies[i] = toSafetensors(array)
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(safetensorsType(arrays[b].Tensor).Size(), safetensorsType(arrays[a].Tensor).Size())
	})
	end := 0
	for _, i := range order {
		records[i].Offsets = [2]int{end, end + len(bodies[i])}
		end += len(bodies[i])
	}
	header, err := safetensorsHeader(records)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, i := range order {
		_, err := w.Write(bodies[i])
		if mapped.Evict(bodies[i]); err != nil {
			return cmp.Or(verify(arrays), err)
		}
	}
	return verify(arrays)
}

func safetensorsHeader(records []safetensorsRecord) ([]byte, error) {
	var members [][]byte
	metadata := map[string]string{}
	for _, record := range records {
		member, err := json.Marshal(map[string]safetensorsRecord{record.name: record})
		if err != nil {
			return nil, err
		}
		if members = append(members, member[1:len(member)-1]); record.trueType != "" {
			metadata[trueTypeKey+record.name] = record.trueType
		}
	}
	if len(metadata) > 0 {
		member, err := json.Marshal(metadata)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", safetensorsMetadataKey, member))
	}
	header := fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
	return append(header, padding(len(header), 8)...), nil
}
