package proto

import "github.com/gradwire/gradwire/tensor"

// Raw data packs the elements that are narrower than a byte, with the first in the lowest bits.

func rawSize(dtype tensor.DType, count int) int {
	if perByte := 8 / dtype.Bits(); perByte > 1 {
		return (count + perByte - 1) / perByte
	}
	return count * dtype.Size()
}

// fromRaw shares data unless the elements are packed, or are bools, which a file may give as any byte.
func fromRaw(dtype tensor.DType, data []byte, shape tensor.Shape) (*tensor.Tensor, error) {
	bits := dtype.Bits()
	if bits >= 8 && dtype != tensor.Bool {
		return tensor.FromBytes(dtype, data, shape...)
	}
	if err := checkMemory(shape.Size()); err != nil {
		return nil, err
	}
	var held [256]byte
	for code := range held {
		held[code] = byte(code) & (1<<bits - 1)
		if !dtype.IsFloat() {
			held[code] = byte(dtype.FromInt(int64(code)))
		}
	}
	t := tensor.Zeros(dtype, shape...)
	for i, elements := 0, t.Bytes(); i < len(elements); i++ {
		at := uint(i * bits)
		elements[i] = held[data[at/8]>>(at%8)]
	}
	return t, nil
}

// Raw returns the raw data of a tensor that is not of strings. It shares t's memory unless the elements are packed.
func Raw(t *tensor.Tensor) []byte {
	bits := t.DType().Bits()
	if bits >= 8 {
		return t.Bytes()
	}
	data := make([]byte, rawSize(t.DType(), t.Len()))
	for i, element := range t.Bytes() {
		data[i*bits/8] |= element & (1<<bits - 1) << (i * bits % 8)
	}
	return data
}
