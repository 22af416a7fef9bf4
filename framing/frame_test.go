package framing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	testHeaderBytes = 128
	testFrameBytes  = 1024
	note            = `{"method":"m"}`
)

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func readAll(in io.Reader, frameBytes int) (all []*Message, err error) {
	r := NewReader(in, testHeaderBytes, frameBytes)
	for {
		m, err := r.Read()
		if err != nil {
			return all, err
		}
		all = append(all, m)
	}
}

func paddedHeader(size int) string {
	return "Content-Length:" + strings.Repeat(" ", size-len("Content-Length:14\r\n\r\n")) + "14\r\n\r\n"
}

var accepted = map[string]string{
	"notification":       frame(note),
	"request":            frame(`{"id":"a","method":"m","params":[1]}`),
	"null result":        frame(`{"id":-1,"result":null}`),
	"null error":         frame(`{"id":1,"result":{},"error":null}`),
	"error without id":   frame(`{"id":null,"error":{"code":-32700,"message":"é <","data":{"a": 1}}}`),
	"letter case":        "content-LENGTH:14\r\n\r\n" + note,
	"bare line feeds":    "Content-Length: 14\n\n" + note,
	"blank line first":   "\r\n" + frame(note),
	"content type":       "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n" + frame(note),
	"old charset name":   "Content-Length: 14\r\nContent-Type: application/vscode-jsonrpc; charset=UTF8\r\n\r\n" + note,
	"header at the most": paddedHeader(testHeaderBytes) + note,
	"body at the most":   frame(note + strings.Repeat(" ", testFrameBytes-len(note))),
}

var refused = map[string]struct {
	in, says string
	is       error
}{
	"banner":           {"Welcome: v1\n" + frame(note), "Welcome", nil},
	"two lengths":      {"Content-Length: 14\r\n" + frame(note), "two Content-Length", nil},
	"negative length":  {"Content-Length: -1\r\n\r\n", "not a number", nil},
	"no length":        {"Content-Type: a/b\r\n\r\n" + note + "\n", "expected a Content-Length", nil},
	"other charset":    {"Content-Type: a/b; charset=latin1\r\n" + frame(note), "charset", nil},
	"body over":        {"Content-Length: 1025\r\n\r\n", "1025", ErrTooLarge},
	"length overflows": {"Content-Length: 99999999999999999999999\r\n\r\n", "1024", ErrTooLarge},
	"header over":      {paddedHeader(testHeaderBytes+1) + note, "128", ErrTooLarge},
	"blank lines":      {strings.Repeat("\n", 1000), "128", ErrTooLarge},
	"long id":          {frame(`{"method":"m","id":"` + strings.Repeat("x", maxIDBytes) + `"}`), "id", ErrTooLarge},
	"cut header":       {"Content-Le", "header", io.ErrUnexpectedEOF},
	"cut body":         {frame(note)[:25], "3 of a frame's 14", io.ErrUnexpectedEOF},
	"no body":          {frame(note)[:22], "0 of a frame's 14", io.ErrUnexpectedEOF},
	"empty body":       {frame(""), "not a JSON-RPC", nil},
	"batch":            {frame("[" + note + "]"), "not a JSON-RPC", nil},
	"null":             {frame("null"), "neither", nil},
	"no result":        {frame(`{"id":1}`), "neither", nil},
	"no id":            {frame(`{"result":1}`), "neither", nil},
	"object as id":     {frame(`{"id":{},"method":"m"}`), "neither a number nor a string", nil},
}

func TestReadAccepts(t *testing.T) {
	for name, in := range accepted {
		if all, err := readAll(strings.NewReader(in+in), testFrameBytes); len(all) != 2 || err != io.EOF {
			t.Errorf("%s: %d messages, then %v", name, len(all), err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for name, c := range refused {
		all, err := readAll(strings.NewReader(c.in), testFrameBytes)
		if len(all) != 0 || !strings.Contains(err.Error(), c.says) || c.is != nil && !errors.Is(err, c.is) {
			t.Errorf("%s: %d messages, then %v", name, len(all), err)
		}
	}
}

func TestEndlessHeaderIsNotReadOn(t *testing.T) {
	in := strings.NewReader(strings.Repeat("x", 1<<20))
	_, err := readAll(in, testFrameBytes)
	if read := int(in.Size()) - in.Len(); !errors.Is(err, ErrTooLarge) || read > testHeaderBytes+1 {
		t.Errorf("read %d bytes, then %v", read, err)
	}
}

func TestAppendCountsBytes(t *testing.T) {
	got := Append([]byte("x"), &Message{ID: []byte("7"), Method: "m", Params: []byte(`"é"`)})
	if want := "x" + frame(`{"jsonrpc":"2.0","id":7,"method":"m","params":"é"}`); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzReader(f *testing.F) {
	for _, in := range accepted {
		f.Add([]byte(in + in))
	}
	for _, c := range refused {
		f.Add([]byte(c.in))
	}
	f.Add([]byte(`{"id":1,"method":"m","params":{},"result":2,"error":{"code":1,"message":"x","data":[]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		// Mutation seldom keeps a length true, so the data is also tried as a body.
		for _, in := range []string{string(data), frame(string(data))} {
			all, err := readAll(strings.NewReader(in), testFrameBytes)
			slowly, slowErr := readAll(iotest.OneByteReader(strings.NewReader(in)), testFrameBytes)
			if !reflect.DeepEqual(all, slowly) || err.Error() != slowErr.Error() {
				t.Fatalf("the outcome depends on how the stream is split: %v, %v", err, slowErr)
			}
			if len(err.Error()) > 10*testFrameBytes {
				t.Fatalf("an error of %d bytes", len(err.Error()))
			}
			for _, m := range all {
				checkMessage(t, m)
			}
		}
	})
}

func checkMessage(t *testing.T, m *Message) {
	if m.Method == "" && m.Error == nil && (m.ID == nil || m.Result == nil) {
		t.Fatalf("%+v is no kind of message", m)
	}
	if len(m.ID) > maxIDBytes || len(m.Params)+len(m.Result) > testFrameBytes {
		t.Fatalf("%+v is over a limit", m)
	}
	written := Append(nil, m)
	again, err := readAll(bytes.NewReader(written), len(written))
	if err != io.EOF || len(again) != 1 || again[0].Method != m.Method || !bytes.Equal(again[0].ID, m.ID) || !bytes.Equal(Append(nil, again[0]), written) {
		t.Fatalf("%q does not read back: %v", written, err)
	}
}
