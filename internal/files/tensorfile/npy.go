package tensorfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	'V': "raw bytes, which is how NumPy saves bfloat16 and the 8-bit floats; save the array as .safetensors",
	'O': "pickled Python objects; save a regular array, as numpy.stack gives, or astype(\"float32\") for numbers and astype(str) for texts",
	'M': "dates; convert them with astype(\"int64\")",
	'm': "time spans; convert them with astype(\"int64\")",
	'f': "long doubles; convert them with astype(\"float64\")",
}

func isNPY(data []byte) bool { return bytes.HasPrefix(data, []byte(npyMagic)) }

func decodeNPY(data []byte, log *notebook) (array, error) {
	header, body, err := splitNPY(data)
	if err != nil {
		return array{}, err
	}
	stored, err := parseNPYHeader(header)
	if err != nil {
		return array{}, err
	}
	return stored.at(body, log)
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

func parseNPYHeader(header string) (stored array, err error) {
	descr := npyDescr.FindStringSubmatch(header)
	order := npyFortran.FindStringSubmatch(header)
	shape := npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return array{}, errNPYHeader
	}
	if stored, err = npyArray(descr[2]); err != nil {
		return array{}, err
	}
	stored.bigEndian = descr[1] == ">" || descr[1] != "<" && hostIsBigEndian
	for text := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		// Python 2 wrote sizes as "3L".
		size, err := strconv.Atoi(strings.TrimSuffix(text, "L"))
		if err != nil {
			return array{}, errNPYHeader
		}
		if stored.shape = append(stored.shape, size); len(stored.shape) > limits.Rank {
			return array{}, fmt.Errorf("the header cannot be used: a tensor has at most %d axes", limits.Rank)
		}
	}
	stored.fortran = order[1] == "True"
	return stored, nil
}

// npyArray takes a code such as "f4", or "" for a list of fields.
func npyArray(code string) (array, error) {
	if code == "" {
		return array{}, fmt.Errorf("%w the records of a structured array; save each field as an array of its own", errElementType)
	}
	if e, ok := findElement(func(e element) bool { return e.numpy == code }); ok {
		return arrayOf(e.dtype, nil), nil
	}
	word := map[byte]int{'U': runeSize, 'S': 1}[code[0]]
	if characters, err := strconv.ParseUint(code[1:], 10, 28); err == nil && word > 0 {
		return array{dtype: tensor.String, size: int(characters) * word, word: word}, nil
	}
	if code == "f1" {
		code = "V1" // the package ml_dtypes saves one of its 8-bit floats so
	}
	if refusal, ok := npyRefusals[code[0]]; ok {
		return array{}, fmt.Errorf("%w %s", errElementType, refusal)
	}
	return array{}, fmt.Errorf("%w the NumPy type %s; convert it with astype(\"float32\")", errElementType, excerpt(code))
}

// numpyType returns the type that dtype is saved in.
func numpyType(dtype tensor.DType) tensor.DType {
	if elementOf(dtype).numpy == "" {
		return widened(dtype)
	}
	return dtype
}

// toNumPy returns the code of the type that t is saved in, and its bytes.
func toNumPy(t *tensor.Tensor) (code string, data []byte, err error) {
	dtype := numpyType(t.DType())
	if dtype == tensor.String {
		return toNumPyTexts(t)
	}
	if dtype != t.DType() {
		if err := checkMemory(dtype, t.Shape()); err != nil {
			return "", nil, err
		}
	}
	return elementOf(dtype).numpy, littleEndianBytes(t.Cast(dtype)), nil
}

// encodeNPY writes version 1, whose header has room for any tensor's shape.
func encodeNPY(w io.Writer, t *tensor.Tensor) error {
	code, data, err := toNumPy(t)
	if err != nil {
		return err
	}
	order := "<"
	if numpyType(t.DType()).Size() == 1 {
		order = "|"
	}
	sizes := strings.ReplaceAll(strings.Trim(t.Shape().String(), "[]"), ",", ", ")
	if len(t.Shape()) == 1 {
		sizes += ","
	}
	header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, code, sizes)
	const start, alignment = npyMagic + "\x01\x00", 64
	header += padding(len(start)+2+len(header)+1, alignment) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

// padding returns the spaces that bring length up to a multiple of alignment.
func padding(length, alignment int) string {
	return strings.Repeat(" ", (alignment-length%alignment)%alignment)
}
