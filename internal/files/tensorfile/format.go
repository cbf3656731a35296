package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/files/userfile"
)

// format is a kind of file. A binary one has decode if it holds one array, and list if
// it holds named ones. Both may keep the bytes that they are given.
type format struct {
	name      string
	extension string
	matches   func(data []byte) bool
	decode    func(data []byte, log *notebook) (array, error)
	list      func(data []byte) ([]entry, error)
}

// Safetensors comes first: it begins with a length, which can look like any magic number.
var binaryFormats = []format{
	{name: "a safetensors file", extension: ".safetensors", matches: isSafetensors, list: listSafetensors},
	{name: "a NumPy .npy file", extension: ".npy", matches: isNPY, decode: decodeNPY},
	{name: "a NumPy .npz file", extension: ".npz", matches: isZip, list: listNPZ},
	{name: "an IDX file", extension: ".idx", matches: isIDX, decode: decodeIDX},
}

var tableFormat = format{name: "a text table"}

const (
	readable      = "use .npy, .npz, .safetensors, IDX or CSV"
	saveAsCSV     = "save the sheet as CSV"
	saveFromTorch = "in Python, load it and save its tensors with safetensors.torch.save_file or numpy.savez"
)

// foreignFormats are what users try that is not read, by how the file begins
// when each byte is taken as a character.
var foreignFormats = []struct {
	start      *regexp.Regexp
	name, cure string
}{
	{regexp.MustCompile(`^\x80[\x02-\x05]`), "a Python pickle or PyTorch checkpoint, which only Python can load", saveFromTorch},
	{regexp.MustCompile(`^(\x89PNG|\xff\xd8\xff|GIF8[79]a|BM(?s:....)\x00{4}|II\*\x00|MM\x00\*|RIFF(?s:....)WEBP)`), "an image",
		"save it as PNG or JPEG, under a name that ends in .png or .jpg"},
	{regexp.MustCompile(`^\xd0\xcf\x11\xe0`), "an Excel workbook or other Office file", saveAsCSV},
	{regexp.MustCompile(`^\x89HDF`), "an HDF5 file", "load it with h5py and save its arrays with numpy.savez"},
	{regexp.MustCompile(`^MATLAB \d\.\d MAT-file`), "a MATLAB file", "load it with scipy.io.loadmat and save its arrays with numpy.savez"},
	{regexp.MustCompile(`^(PAR1[\x00-\x1f]|ARROW1\x00)`), "a Parquet or Arrow table", "load it with pandas and save it with to_csv"},
	{regexp.MustCompile(`^(BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar)`), "an archive", "unpack it first"},
	{regexp.MustCompile(`^%PDF-`), "a PDF document", readable},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|html|\?xml)`), "a web page or XML", "if it was downloaded, fetch the raw file instead"},
	{regexp.MustCompile(`^\s*(\{\s*"|\[\s*[-\[{\d])`), "JSON or a printed list", readable},
	{regexp.MustCompile(`^([\t-\r -~]\x00){4}`), "UTF-16 text with no byte-order mark", "save it as UTF-8"},
}

// extension returns path's extension in lower case, looking past ".gz".
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// recognise goes by contents. The extension only improves the error.
func recognise(data []byte, extension string) (format, error) {
	for _, f := range binaryFormats {
		if f.matches(data) {
			return f, nil
		}
	}
	start := data[:min(len(data), 1024)]
	characters := make([]rune, len(start))
	for i, b := range start {
		characters[i] = rune(b)
	}
	for _, foreign := range foreignFormats {
		if foreign.start.MatchString(string(characters)) {
			return format{}, fmt.Errorf("this is %s; %s", foreign.name, foreign.cure)
		}
	}
	if at := slices.IndexFunc(binaryFormats, func(f format) bool { return f.extension == extension }); at >= 0 {
		return format{}, fmt.Errorf("this is named like %s but does not begin like one; it is cut off, damaged or misnamed",
			binaryFormats[at].name)
	}
	if bytes.ContainsFunc(userfile.Text(start), isBinaryControl) {
		return format{}, errors.New("the format of this file is not known; " + readable)
	}
	return tableFormat, nil
}

// isBinaryControl reports a control character that text files do not hold. Some encodings of Japanese use the escape.
func isBinaryControl(r rune) bool {
	return r < '\t' || r > '\r' && r < ' ' && r != dosEndOfFile && r != '\x1b'
}

// cutOff is the error for a file that ends before what its header promises.
func cutOff(where string) error {
	return fmt.Errorf("the file is cut off %s; download or save it again", where)
}
