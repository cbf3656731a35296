package tensorfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
)

func isZip(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

func listNPZ(data []byte) ([]entry, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	// Members' names are never used as paths, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, cutOff("or damaged: its list of contents is missing")
	}
	var entries []entry
	left := uint64(limits.Unpacked(len(data)))
	for _, member := range archive.File {
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		if isArray && !strings.HasPrefix(name, "__MACOSX/") {
			if member.UncompressedSize64 > left && isPossible(member, len(data)) {
				return nil, limits.UnpackedError(len(data))
			}
			left -= min(member.UncompressedSize64, left)
			entries = append(entries, entry{name, func(log *notebook) (array, error) {
				contents, err := unzip(member, len(data))
				if mapped.Evict(data); err != nil {
					return array{}, err
				}
				if !isNPY(contents) {
					return array{}, errNPYHeader
				}
				return decodeNPY(contents, log)
			}})
		}
	}
	if len(entries) == 0 && len(archive.File) > 0 {
		return nil, explainForeignZip(archive)
	}
	return entries, nil
}

func explainForeignZip(archive *zip.Reader) error {
	for _, member := range archive.File {
		switch {
		case path.Base(member.Name) == "data.pkl":
			return errors.New("this is a PyTorch checkpoint, which only Python can load; " + saveFromTorch)
		case strings.HasPrefix(member.Name, "xl/"):
			return errors.New("this is an Excel workbook (.xlsx); " + saveAsCSV)
		case member.Name == "content.xml":
			return errors.New("this is an OpenDocument file; " + saveAsCSV)
		}
	}
	return errors.New("this is a zip archive with no NumPy arrays in it; unpack it first")
}

// isPossible reports whether a member's bytes can unpack to the size that it declares.
func isPossible(member *zip.File, archiveSize int) bool {
	const deflateMostRatio = 1032
	return member.UncompressedSize64/deflateMostRatio <= min(member.CompressedSize64, uint64(archiveSize))
}

func unzip(member *zip.File, archiveSize int) ([]byte, error) {
	damaged := func(cause error) error {
		return fmt.Errorf("the file is damaged; download or save it again (%w)", cause)
	}
	size := member.UncompressedSize64
	if !isPossible(member, archiveSize) {
		return nil, damaged(zip.ErrFormat)
	}
	if err := memory.Spend(int64(size)); err != nil {
		return nil, fmt.Errorf("unzipping it %w", err)
	}
	reader, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, errors.New("its compression method is not read; save it with numpy.savez or numpy.savez_compressed")
	}
	if err != nil {
		return nil, damaged(err)
	}
	defer func() { _ = reader.Close() }()
	contents := make([]byte, size)
	if _, err := io.ReadFull(reader, contents); err != nil {
		return nil, damaged(err)
	}
	// The checksum is compared only on reaching the end.
	if _, err := io.Copy(io.Discard, reader); err != nil {
		return nil, damaged(err)
	}
	return contents, nil
}

func encodeNPZ(w io.Writer, arrays []Named) error {
	names, err := checkNames(arrays)
	if err != nil {
		return err
	}
	for _, array := range arrays {
		if strings.ContainsRune(array.Name, 0) {
			return fmt.Errorf("NumPy cannot load the name %q, which holds a NUL character; use .safetensors", array.Name)
		}
		if names[array.Name+".npy"] {
			return fmt.Errorf("NumPy cannot tell the names %q and %q apart; use .safetensors", array.Name, array.Name+".npy")
		}
	}
	archive := zip.NewWriter(w)
	earliestZipTime := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, array := range arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: array.Name + ".npy", Method: zip.Store, Modified: earliestZipTime})
		if err != nil {
			return err
		}
		if err := encodeNPY(member, array.Tensor); err != nil {
			return err
		}
	}
	return archive.Close()
}
