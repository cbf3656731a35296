package userfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func save(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(contents), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(t testing.TB, contents string) string {
	t.Helper()
	var out strings.Builder
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(contents)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot gzip")
	}
	return out.String()
}

func TestRead(t *testing.T) {
	long := strings.Repeat(" ", 100_000) + "1"
	for contents, want := range map[string]string{
		"a\r\n": "a\r\n", long: long, gzipped(t, long): long, gzipped(t, "a") + gzipped(t, "b"): "ab",
	} {
		if got, err := Read(save(t, contents)); err != nil || string(got) != want {
			t.Errorf("got %.20q, error %v; want %.20q", got, err, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	zipped := gzipped(t, "1,2,3\n4,5,6\n")
	for path, words := range map[string]string{
		filepath.Join(t.TempDir(), "absent"): "no such file",
		t.TempDir():                          "folder",
		save(t, ""):                          "empty",
		save(t, "\ufeff \r\n"):               "empty",
		save(t, "\xff\xfe\n\x00"):            "empty",
		save(t, gzipped(t, "")):              "empty",
		save(t, zipped[:5]):                  "cut off",
		save(t, zipped[:len(zipped)-3]):      "cut off",
		save(t, zipped[:len(zipped)-1]+"x"):  "damaged",
		save(t, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"): "git lfs pull",
	} {
		_, err := Read(path)
		if err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error()[len(path):], words) {
			t.Errorf("error %v; want the path, then %q", err, words)
		}
	}
}

func TestCausesStayVisible(t *testing.T) {
	if _, err := Read(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	err := plain(&fs.PathError{Op: "open", Path: "a", Err: fs.ErrPermission})
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "permission to read") {
		t.Errorf("got %v", err)
	}
}

func TestSizeIsCheckedBeforeAllocating(t *testing.T) {
	if _, err := readAll(strings.NewReader("a"), 1<<60); !errors.Is(err, errTooBig) {
		t.Errorf("got %v", err)
	}
}

func TestText(t *testing.T) {
	for _, saved := range []string{
		"ö€\n\n", "\ufeffö€\r\n\r\n", "ö€\r\r", "\xff\xfe\xf6\x00\xac\x20\r\x00\n\x00\n\x00", "\xfe\xff\x00\xf6\x20\xac\x00\n\x00\n",
	} {
		if got := string(Text([]byte(saved))); got != "ö€\n\n" {
			t.Errorf("%q became %q", saved, got)
		}
	}
	if got := string(Text([]byte("H\xf6he"))); got != "H\xf6he" {
		t.Errorf("an encoding was guessed: %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00"))
	f.Add([]byte("\ufeff\xf6\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := Text(data); utf8.Valid(data) && !utf8.Valid(text) || bytes.ContainsRune(text, '\r') {
			t.Errorf("got %q", text)
		}
	})
}
