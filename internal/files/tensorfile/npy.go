package tensorfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/tensor"
)

const npyMagic = "\x93NUMPY"

// The header is a Python dict literal with these three keys, in any order.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([<>|=]?)([^'"]+)['"])`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

var errNPYHeader = errors.New("the .npy header is damaged; save the array again with numpy.save")

// npyRefusals says what to do about each kind of dtype that is not read.
var npyRefusals = map[byte]string{
	'c': "complex numbers; save the real and imaginary parts as arrays of their own",
	'U': "strings; turn them into numbers first",
	'S': "strings; turn them into numbers first",
	'O': "pickled Python objects; save a regular array of numbers, as numpy.stack or astype(\"float32\") gives",
	'M': "dates; convert them with astype(\"int64\")",
	'm': "time spans; convert them with astype(\"int64\")",
	'f': "long doubles; convert them with astype(\"float64\")",
}

func isNPY(data []byte) bool { return bytes.HasPrefix(data, []byte(npyMagic)) }

func decodeNPY(data []byte, log *notebook) (*tensor.Tensor, error) {
	header, body, err := splitNPY(data)
	if err != nil {
		return nil, err
	}
	stored, fortranOrder, err := parseNPYHeader(header)
	if err != nil {
		return nil, err
	}
	t, err := stored.decode(body, log)
	if err != nil || !fortranOrder {
		return t, err
	}
	return fromFortranOrder(t)
}

func splitNPY(data []byte) (header string, body []byte, err error) {
	const versionAt, lengthAt = len(npyMagic), len(npyMagic) + 2
	if len(data) < lengthAt+4 {
		return "", nil, cutOff("in its header")
	}
	var length uint64
	switch version := data[versionAt]; version {
	case 1:
		length, data = uint64(binary.LittleEndian.Uint16(data[lengthAt:])), data[lengthAt+2:]
	case 2, 3:
		length, data = uint64(binary.LittleEndian.Uint32(data[lengthAt:])), data[lengthAt+4:]
	default:
		return "", nil, fmt.Errorf("this is version %d of the .npy format, and only versions 1 to 3 are read", version)
	}
	if length > uint64(len(data)) {
		return "", nil, cutOff("in its header")
	}
	return string(data[:length]), data[length:], nil
}

func parseNPYHeader(header string) (stored layout, fortranOrder bool, err error) {
	descr := npyDescr.FindStringSubmatch(header)
	order := npyFortran.FindStringSubmatch(header)
	shape := npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return layout{}, false, errNPYHeader
	}
	if stored.element, err = npyElement(descr[2]); err != nil {
		return layout{}, false, err
	}
	stored.bigEndian = descr[1] == ">" || descr[1] != "<" && hostIsBigEndian
	for text := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		// Python 2 wrote sizes as "3L".
		size, err := strconv.Atoi(strings.TrimSuffix(text, "L"))
		if err != nil {
			return layout{}, false, errNPYHeader
		}
		if stored.shape = append(stored.shape, size); len(stored.shape) > limits.Rank {
			return layout{}, false, fmt.Errorf("the header cannot be used: a tensor has at most %d axes", limits.Rank)
		}
	}
	return stored, order[1] == "True", nil
}

// npyElement takes a code such as "f4", or "" for a list of fields.
func npyElement(code string) (element, error) {
	if code == "" {
		return element{}, fmt.Errorf("%w the records of a structured array; save each field as an array of its own", errElementType)
	}
	if e, ok := findElement(func(e element) bool { return e.numpy == code }); ok {
		return e, nil
	}
	if refusal, ok := npyRefusals[code[0]]; ok {
		return element{}, fmt.Errorf("%w %s", errElementType, refusal)
	}
	return element{}, fmt.Errorf("%w the NumPy type %s; convert it with astype(\"float32\")", errElementType, excerpt(code))
}

// fromFortranOrder rearranges elements that lie with the first axis fastest.
func fromFortranOrder(t *tensor.Tensor) (*tensor.Tensor, error) {
	shape, size := t.Shape(), t.DType().Size()
	out, err := allocate(t.DType(), shape)
	if err != nil {
		return nil, err
	}
	strides, index, at := shape.Strides(), make([]int, len(shape)), 0
	for element := range slices.Chunk(t.Bytes(), size) {
		copy(out.Bytes()[at*size:], element)
		for axis := range shape {
			at += strides[axis]
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			at -= shape[axis] * strides[axis]
			index[axis] = 0
		}
	}
	return out, nil
}

// encodeNPY writes version 1, whose header has room for any tensor's shape.
func encodeNPY(w io.Writer, t *tensor.Tensor) error {
	order := "<"
	if t.DType() == tensor.Bool {
		order = "|"
	}
	sizes := strings.ReplaceAll(strings.Trim(t.Shape().String(), "[]"), ",", ", ")
	if len(t.Shape()) == 1 {
		sizes += ","
	}
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, elementOf(t.DType()).numpy, sizes)
	const start, alignment = npyMagic + "\x01\x00", 64
	header += padding(len(start)+2+len(header)+1, alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err := w.Write(littleEndianBytes(t))
	return err
}

// padding returns the spaces that bring length up to a multiple of alignment.
func padding(length, alignment int) string {
	return strings.Repeat(" ", (alignment-length%alignment)%alignment)
}
