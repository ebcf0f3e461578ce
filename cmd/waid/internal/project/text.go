package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ice-develop/ice/internal/catalog"
)

const (
	// Denied tools and indentation make a file larger than its catalog.
	maxListFile     = 4 * catalog.MaxCatalogSize
	maxSettingsFile = 4 << 20
	// This leaves room for the largest list that a server may give.
	maxIndentation = maxListFile * 3 / 8
)

func readBytes(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.IsDir(): // .env is often a Python virtual environment
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s: its %d bytes are past the limit of %d MiB", path, info.Size(), limit>>20)
	}
	return os.ReadFile(path)
}

// readText is readBytes and then decodeText.
func readText(path string, limit int64) ([]byte, error) {
	stored, err := readBytes(path, limit)
	if err != nil {
		return nil, err
	}
	return decodeText(path, stored)
}

// decodeText returns a file without its byte-order mark, as UTF-8 with LF line ends.
// Bad UTF-8 is kept, as replacing it would change a definition unseen.
func decodeText(path string, text []byte) (_ []byte, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s holds NUL bytes: save it as UTF-8", path)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return text, nil
}

// readOptional returns nil for a file of settings that is not there.
func readOptional(path string) ([]byte, error) {
	text, err := readText(path, maxSettingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// position is the line and column of an offset, counted from 1.
func position(text []byte, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}
