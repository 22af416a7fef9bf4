// Package position converts between the three ways to name a place in a text:
//
//   - an offset counts bytes of UTF-8 from 0;
//   - an [lsp.Position] counts lines from 0 and UTF-16 code units from 0;
//   - a [messages.Range], like a tool's arguments, counts both from 1.
//
// A line ends at LF, CRLF or CR. Texts have no byte-order mark.
package position

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// How much of a line, and how many matches in it, an error shows.
const (
	shownChars   = 200
	shownColumns = 20
)

// A Mapper converts positions in one text.
type Mapper struct {
	text   string
	starts []int // the offset of each line
	// widths spares a long line with many ranges from being measured for each.
	widths map[int]int
}

// NewMapper indexes text.
func NewMapper(text string) *Mapper {
	starts := make([]int, 1, strings.Count(text, "\n")+1)
	hasCR := strings.Contains(text, "\r")
	offset := 0
	for line := range strings.Lines(text) {
		if hasCR {
			starts = appendAfterLoneCRs(starts, line, offset)
		}
		offset += len(line)
		if line[len(line)-1] == '\n' {
			starts = append(starts, offset)
		}
	}
	return &Mapper{text: text, starts: starts}
}

// appendAfterLoneCRs adds the lines that start after a CR with no LF, in a piece of text at an offset.
func appendAfterLoneCRs(starts []int, piece string, offset int) []int {
	for i := range len(piece) {
		if piece[i] == '\r' && !strings.HasPrefix(piece[i+1:], "\n") {
			starts = append(starts, offset+i+1)
		}
	}
	return starts
}

// Line returns a line, counted from 0, without its ending. It is empty beyond
// the text.
func (m *Mapper) Line(n int) string {
	if n < 0 || n >= len(m.starts) {
		return ""
	}
	end := len(m.text)
	if n+1 < len(m.starts) {
		end = m.starts[n+1]
	}
	return strings.TrimRight(m.text[m.starts[n]:end], "\r\n")
}

// Offset converts a server's position, clamped to its line and to the text.
func (m *Mapper) Offset(p lsp.Position) int {
	if int64(p.Line) >= int64(len(m.starts)) {
		return len(m.text)
	}
	at, _ := seek(m.Line(int(p.Line)), int(p.Character))
	return m.starts[p.Line] + at
}

// Position converts an offset.
func (m *Mapper) Position(offset int) lsp.Position {
	line := m.LineAt(offset)
	return lsp.Position{Line: uint32(line), Character: uint32(units(m.text[m.starts[line]:offset]))}
}

// LineAt is the line of an offset, counted from 0.
func (m *Mapper) LineAt(offset int) int {
	line, exact := slices.BinarySearch(m.starts, offset)
	if !exact {
		line--
	}
	return line
}

// Locate converts a caller's line, with its column or symbol or both.
func (m *Mapper) Locate(line, column int, symbol string) (lsp.Position, error) {
	if line < 1 || line > len(m.starts) {
		return lsp.Position{}, fmt.Errorf("line %d is outside the file, which ends at line %d; read the file again", line, m.lastLine())
	}
	text := m.Line(line - 1)
	at, err := locate(text, column, symbol)
	if err != nil {
		return lsp.Position{}, fmt.Errorf("%w. Line %d is: %s", err, line, plain.Line(text, shownChars))
	}
	return lsp.Position{Line: uint32(line - 1), Character: uint32(units(text[:at]))}, nil
}

// lastLine counts lines as a reader does: a final line ending starts no new one.
func (m *Mapper) lastLine() int {
	if n := len(m.starts); n > 1 && m.starts[n-1] == len(m.text) {
		return n - 1
	}
	return len(m.starts)
}

// Range converts a server's range for a result.
func Range(r lsp.Range) messages.Range {
	return messages.Range{
		Line: int(r.Start.Line) + 1, Column: int(r.Start.Character) + 1,
		EndLine: int(r.End.Line) + 1, EndColumn: int(r.End.Character) + 1,
	}
}

// Clamp ends a range's columns with their lines, as the protocol asks: some
// servers say "to the end of the line" with a huge number.
func (m *Mapper) Clamp(r messages.Range) messages.Range {
	r.Column = m.clamp(r.Line-1, r.Column)
	r.EndColumn = m.clamp(r.EndLine-1, r.EndColumn)
	return r
}

func (m *Mapper) clamp(line, column int) int {
	if m.widths == nil {
		m.widths = map[int]int{}
	}
	width, ok := m.widths[line]
	if !ok {
		width = units(m.Line(line))
		m.widths[line] = width
	}
	return min(column, width+1)
}

// locate returns the offset in line of a caller's column, or else of its symbol.
func locate(line string, column int, symbol string) (int, error) {
	if column == 0 {
		return find(line, symbol)
	}
	at, exact := seek(line, column-1)
	switch {
	case !exact && at == len(line):
		return 0, fmt.Errorf("column %d is past the end of the line; give a column up to %d, or a symbol", column, units(line)+1)
	case !exact:
		return 0, fmt.Errorf("column %d is inside a surrogate pair; give column %d", column, column-1)
	case symbol != "" && !covers(line, symbol, at):
		return 0, fmt.Errorf("symbol %.200q is not at column %d; give only one of symbol and column", symbol, column)
	}
	return at, nil
}

// covers reports whether an occurrence of symbol in line includes the byte at an offset.
func covers(line, symbol string, at int) bool {
	start := max(0, at-len(symbol)+1)
	end := min(len(line), at+len(symbol))
	return strings.Contains(line[start:end], symbol)
}

// find returns the offset in line at which to ask about symbol.
func find(line, symbol string) (int, error) {
	all, words := occurrences(line, symbol)
	if len(words) > 0 {
		all = words
	}
	switch len(all) {
	case 0:
		return 0, fmt.Errorf("symbol %.200q is not on the line; check the line number, or leave it out", symbol)
	case 1:
		return all[0] + LastName(symbol), nil
	}
	var columns []string
	for _, at := range all[:min(len(all), shownColumns)] {
		column := units(line[:at+LastName(symbol)]) + 1
		columns = append(columns, strconv.Itoa(column))
	}
	return 0, fmt.Errorf("symbol %.200q occurs %d times, at columns %s; give one of them as column",
		symbol, len(all), strings.Join(columns, ", "))
}

// seek returns the offset of a UTF-16 column, rounded down to a character and
// to the end of the line, and whether no rounding was needed.
func seek(line string, column int) (offset int, exact bool) {
	for i, r := range line {
		width := utf16.RuneLen(r)
		if column < width {
			return i, column == 0
		}
		column -= width
	}
	return len(line), column == 0
}

// units is the length of s in UTF-16.
func units(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
