package command

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ice-develop/ice/internal/cli"
)

// A quotedLog shows another program's output on stderr, marked as such, without its colors, and safe for a terminal.
type quotedLog struct {
	c       *cli.Call
	pending []byte
}

func (l *quotedLog) Write(text []byte) (int, error) {
	const longestLine = 64 << 10
	l.pending = append(l.pending, text...)
	for {
		line, rest, whole := bytes.Cut(l.pending, []byte("\n"))
		if !whole && len(line) < longestLine {
			return len(text), nil
		}
		l.c.Promptf("      | %s", strings.ReplaceAll(strings.TrimRight(ansi.Strip(string(line)), "\r"), "\t", "    "))
		l.pending = rest
	}
}
