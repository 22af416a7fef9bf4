// Package terminal writes the command's output: text that stays text, with
// colour and progress only where a person is watching.
package terminal

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

// A Colour is the parameter of an ANSI graphics sequence.
type Colour string

// The colours.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// A Stream is standard output or standard error.
type Stream struct {
	file             *os.File
	terminal, colour bool
	err              error
}

// New wraps a file.
func New(file *os.File) *Stream {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Stream{file: file, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

// Err is the first error of any write.
func (s *Stream) Err() error { return s.err }

// Line writes a line without its control characters.
func (s *Stream) Line(text string) { s.Marked("", Plain, "", text) }

// Marked is [Stream.Line] with one part in colour.
func (s *Stream) Marked(before string, colour Colour, mark, after string) {
	mark = clean(mark)
	if s.colour && colour != Plain {
		mark = "\x1b[" + string(colour) + "m" + mark + "\x1b[0m"
	}
	s.write(clean(before) + mark + clean(after) + "\n")
}

// Complain writes an error of the command's.
func (s *Stream) Complain(text string) { s.Marked("", Red, "lspfleet:", " "+Indent(text)) }

// JSON writes a value on one line. What a terminal might obey is escaped.
func (s *Stream) JSON(value any) {
	data, err := json.Marshal(value)
	if err != nil {
		s.err = err
		return
	}
	var out strings.Builder
	for _, r := range string(data) {
		if isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	s.write(out.String() + "\n")
}

// patience is how long work may take before it is worth a word.
const patience = 400 * time.Millisecond

// Progress shows text on a terminal once the work has proved slow. Nothing else
// may be written until done, which erases it.
func (s *Stream) Progress(text string) (done func()) { return s.ProgressSince(time.Now(), text) }

// ProgressSince is [Stream.Progress] for one step of work that began earlier.
func (s *Stream) ProgressSince(began time.Time, text string) (done func()) {
	if !s.terminal {
		return func() {}
	}
	var shown sync.WaitGroup
	shown.Add(1)
	timer := time.AfterFunc(patience-time.Since(began), func() {
		defer shown.Done()
		// With wrapping off, a long text stays on the one line that is erased.
		s.write("\x1b[?7l" + strings.ReplaceAll(clean(text), "\n", " ") + "…\x1b[?7h")
	})
	return func() {
		if wasInTime := timer.Stop(); !wasInTime {
			shown.Wait()
			s.write("\r\x1b[K")
		}
	}
}

func (s *Stream) write(text string) {
	if s.err == nil {
		_, s.err = s.file.WriteString(text)
	}
}

// Indent keeps the later lines of a text from passing for entries.
func Indent(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") }

func clean(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
