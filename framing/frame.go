// Package framing reads and writes the base protocol of LSP: JSON-RPC messages
// in Content-Length frames. Every read is bounded, since the peer is untrusted.
package framing

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"strconv"
	"strings"
)

// ErrTooLarge reports a header or a frame beyond its bound.
var ErrTooLarge = errors.New("over the size limit")

// quoteBytes is how much of a bad input an error quotes.
const quoteBytes = 200

// A Reader reads messages from a stream. After an error it is of no more use.
type Reader struct {
	in             *bufio.Reader
	maxHeaderBytes int
	maxFrameBytes  int
}

// NewReader returns a reader that refuses a header, blank line included, of
// more than maxHeaderBytes, and a body of more than maxFrameBytes.
func NewReader(r io.Reader, maxHeaderBytes, maxFrameBytes int) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, maxHeaderBytes+1), maxHeaderBytes: maxHeaderBytes, maxFrameBytes: maxFrameBytes}
}

// Read returns the next message. The error is [io.EOF] if the stream ends
// between messages, and wraps [io.ErrUnexpectedEOF] if it ends inside one.
func (r *Reader) Read() (*Message, error) {
	length, err := r.header()
	if err != nil {
		return nil, err
	}
	body := make([]byte, length)
	n, err := io.ReadFull(r.in, body)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%w after %d of a frame's %d bytes", io.ErrUnexpectedEOF, n, length)
	}
	if err != nil {
		return nil, err
	}
	return decode(body)
}

// header returns the length of the body. It knows only the two fields that
// the protocol defines, so that a banner is refused on its first line and
// not mistaken for the start of a header.
func (r *Reader) header() (int, error) {
	length := -1 // until a field gives it
	size := 0
	for {
		line, err := r.in.ReadSlice('\n')
		size += len(line)
		switch {
		case size > r.maxHeaderBytes:
			return 0, fmt.Errorf("a header is %w of %d bytes: %s", ErrTooLarge, r.maxHeaderBytes, quote(line))
		case errors.Is(err, io.EOF) && size > 0:
			return 0, fmt.Errorf("%w in a header: %s", io.ErrUnexpectedEOF, quote(line))
		case err != nil:
			return 0, err
		}
		line = bytes.TrimRight(line, "\r\n")
		name, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0 && length >= 0:
			return length, nil
		case len(line) == 0:
			// Text that follows a stray blank line makes the better error.
		case bytes.EqualFold(name, []byte("Content-Type")):
			if !isUTF8(value) {
				return 0, fmt.Errorf("the Content-Type %s has a charset other than utf-8", quote(value))
			}
		case !bytes.EqualFold(name, []byte("Content-Length")):
			return 0, fmt.Errorf("expected a Content-Length header, got %s", quote(line))
		case length >= 0:
			return 0, errors.New("a header has two Content-Length fields")
		default:
			length, err = r.parseLength(value)
			if err != nil {
				return 0, err
			}
		}
	}
}

// isUTF8 also accepts utf8, the spelling of older versions of the protocol.
func isUTF8(contentType []byte) bool {
	_, params, _ := mime.ParseMediaType(string(contentType))
	charset := strings.ToLower(params["charset"])
	return charset == "" || charset == "utf-8" || charset == "utf8"
}

func (r *Reader) parseLength(value []byte) (int, error) {
	n, err := strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 63)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("the Content-Length %s is not a number", quote(value))
	}
	if n > uint64(r.maxFrameBytes) {
		return 0, fmt.Errorf("a frame of %d bytes is %w of %d", n, ErrTooLarge, r.maxFrameBytes)
	}
	return int(n), nil
}

// Append adds the frame of m to buf. The raw fields of m must be valid JSON.
func Append(buf []byte, m *Message) []byte {
	body := m.encode()
	buf = append(buf, "Content-Length: "...)
	buf = strconv.AppendInt(buf, int64(len(body)), 10)
	buf = append(buf, "\r\n\r\n"...)
	return append(buf, body...)
}

func quote(b []byte) string { return strconv.Quote(string(b[:min(len(b), quoteBytes)])) }
