package tensorfile

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func save[T string | []byte](t testing.TB, name string, contents T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(contents), 0o666))
	return path
}

func gzipped(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func zipOf(t testing.TB, name string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	_, err := w.Create(name)
	must(t, err)
	must(t, w.Close())
	return out.String()
}

func npyOf(header, body string) string {
	return string(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))) + header + body
}

func safetensorsOf(header, body string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + body
}

func same(a, b *tensor.Tensor) bool {
	return a.DType() == b.DType() && a.Shape().Equal(b.Shape()) && bytes.Equal(a.Bytes(), b.Bytes())
}

// wantError checks that err begins with path and then holds words.
func wantError(t *testing.T, err error, path, words string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", words)
	}
	if cause, ok := strings.CutPrefix(err.Error(), path+": "); !ok || !strings.Contains(cause, words) {
		t.Errorf("error %q; want the path, then %q", err, words)
	}
}
