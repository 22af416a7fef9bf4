package check

import (
	"context"
	"time"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file asks a server for quick fixes, after the report that they are for is made. Unlike any other
// question, it is no fault of the server's to refuse this one, or to be slow with it.

// A Fixable is an error as the server sent it, with the text that it is about.
type Fixable struct {
	File  *workspace.File
	Error lsp.Diagnostic
}

// BeginFixes reports whether [Fixes] may be called, which it then must be. A server that has yet
// to answer the last question is not asked another.
func (s *Setting) BeginFixes() bool {
	return s.Capabilities.CodeAction.Offered && s.isFixing.CompareAndSwap(false, true)
}

// Fixes returns the quick fixes of each error, or nil. It asks nothing after a time, but waits for
// what it has asked for as long as the server lives.
func Fixes(ctx context.Context, server Server, s *Setting, errors []Fixable, until time.Time) [][]lsp.Fix {
	defer s.isFixing.Store(false)
	c := newClient(ctx, server, s, nil, until)
	var files []*workspace.File
	for _, e := range errors {
		files = append(files, e.File)
	}
	view, err := c.sync(files...)
	if err != nil || time.Now().After(until) {
		return nil
	}
	ask, decode := codeAction, lsp.DecodeFixes
	if own := s.Quirks.Pull; own != nil && own.Fixes != nil {
		ask, decode = own.Fixes, own.DecodeFixes
	}
	var requests []request
	for _, e := range errors {
		question := ask(lsp.URI(e.File.Abs), e.Error)
		requests = append(requests, c.send(question.Method, question.Params))
	}
	fixes := make([][]lsp.Fix, len(errors))
	for i, r := range requests {
		reply, err := r.reply.Wait(ctx)
		if err != nil {
			return nil
		}
		synced := view.Wanted[i].File
		if synced != nil && synced.Text == errors[i].File.Text {
			fixes[i] = decode(reply.Result)
		}
	}
	// A check that ran beside it may have shown the server earlier texts.
	overlayCount, err := server.OverlayCount()
	if err != nil || overlayCount != view.OverlayCount {
		return nil
	}
	return fixes
}

func codeAction(uri string, d lsp.Diagnostic) quirks.Request {
	return quirks.Request{Method: "textDocument/codeAction", Params: lsp.FixesFor(uri, d)}
}
