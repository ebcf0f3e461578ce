package roster

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize  = 64 << 20
	maxTitleRows = 30
)

// A row is a record that is not blank, with its cells trimmed.
type row struct {
	line  int
	cells []string
}

func decode(file io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if at := bytes.IndexFunc(data, func(r rune) bool { return r == utf8.RuneError || r == 0 }); at >= 0 {
		return "", fmt.Errorf("line %d is not UTF-8 text, or UTF-16 with a byte order mark: save the file as CSV UTF-8", 1+bytes.Count(data[:at], []byte("\n")))
	}
	return string(data), nil
}

// Excel reads a first line such as "sep=;" as the delimiter.
var declaredDelimiter = regexp.MustCompile(`^"?(?i:sep)=(.)`)

// readTable returns the header and the rows below it. The header is the first row that, by some delimiter, names the most columns.
func readTable(text string, options Options) (header row, body []row, err error) {
	delimiters := ",;\t|"
	if declared := declaredDelimiter.FindStringSubmatch(text); declared != nil {
		delimiters = declared[1]
	}
	var delimiter rune
	best := 0
	for _, candidate := range delimiters {
		// A fault below the header shows again when the rest is read.
		top, _ := readRows(text, 1, candidate, maxTitleRows+1)
		for _, r := range top {
			// Read by the wrong delimiter, "Email (work);Team" is one title with a note.
			if score := options.recognized(r.cells); score > best || score == best && r.line == header.line && len(r.cells) > len(header.cells) {
				best, header, delimiter = score, r, candidate
			}
		}
	}
	if best == 0 {
		return header, nil, options.noHeader()
	}
	rows, err := readRows(strings.SplitAfterN(text, "\n", header.line)[header.line-1], header.line, delimiter, -1)
	// Joined exports repeat their header.
	return header, slices.DeleteFunc(rows, func(r row) bool { return slices.Equal(r.cells, header.cells) }), err
}

// readRows reads text that begins at the given line. With a limit it is looking for a header, and passes over what is not CSV.
func readRows(text string, firstLine int, delimiter rune, limit int) (rows []row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	for len(rows) != limit {
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			if limit > 0 {
				continue
			}
			return nil, fmt.Errorf("line %d: %w; the file may be cut off", firstLine-1+fault.StartLine, fault.Err)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if line, _ := reader.FieldPos(0); !blank(cells) {
			rows = append(rows, row{firstLine - 1 + line, cells})
		}
	}
	return rows, nil
}

func blank(cells []string) bool { return strings.Join(cells, "") == "" }

// checkWidth refuses a row whose cells may not stand under their titles.
func (r row) checkWidth(header row) error {
	got, want := len(r.cells), len(header.cells)
	switch {
	case got < want && !blank(header.cells[got:]):
		return fmt.Errorf("it has %d of the header's %d cells: the file may be cut off", got, want)
	case got > want && !blank(r.cells[want:]):
		return fmt.Errorf("it has %d cells and the header has %d: quote a cell that holds the delimiter", got, want)
	}
	return nil
}
