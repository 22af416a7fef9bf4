package workspace

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file turns a file's bytes into the text that a server is shown.

// An Encoding is how a file's bytes stand for its text.
type Encoding string

// The encodings that a file can have. Which of them a compiler accepts is for a
// preset to say.
const (
	UTF8 Encoding = "utf-8"
	// UTF16 is known by its byte-order mark.
	UTF16 Encoding = "utf-16"
	// Legacy is any other, such as Latin-1. Each byte that is not UTF-8 is read
	// as U+FFFD, as compilers that accept such a file do in effect.
	Legacy Encoding = "legacy"
)

// Decode returns the file that [Workspace.Read] would, if the resolved path held
// these bytes.
func (w *Workspace) Decode(path, data string) (*File, error) {
	if len(data) > w.policy.MaxFileBytes {
		return nil, w.tooLarge(path)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), strings.TrimPrefix(data, "\ufeff"))
	if err != nil || strings.Contains(text, "\x00") {
		return nil, fail.New(messages.CodeInvalidArgument, "%q is binary; give a source file, or use search for it", path)
	}
	f := &File{Path: path, Abs: w.Abs(path), Text: text, BOM: strings.HasPrefix(data, "\ufeff"), Encoding: Legacy}
	switch {
	case text == strings.TrimPrefix(data, "\ufeff"):
		f.Encoding = UTF8
	case strings.HasPrefix(data, "\xff\xfe") || strings.HasPrefix(data, "\xfe\xff"):
		f.Encoding = UTF16
	}
	return f, nil
}

func (w *Workspace) tooLarge(path string) error {
	const text = "%q is larger than %d bytes (max_document_bytes); use search for it"
	return fail.New(messages.CodeLimitExceeded, text, path, w.policy.MaxFileBytes)
}
