package fail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

func TestCausesStayVisible(t *testing.T) {
	err := New(messages.CodeDenied, "\x1b%w, %w", io.EOF, context.Canceled)
	if !errors.Is(err, io.EOF) || !errors.Is(err, context.Canceled) || err.Error() != "denied: EOF, context canceled" {
		t.Errorf("got %q wrapping %v", err, err.Err)
	}
	if got := From(fmt.Errorf("outer: %w", err), messages.CodeClosed); got != err {
		t.Errorf("a coded error became %v", got)
	}
	if got := From(io.EOF, messages.CodeClosed); got.Code != messages.CodeClosed || !errors.Is(got, io.EOF) {
		t.Errorf("a bare error became %v", got)
	}
}

func TestContext(t *testing.T) {
	expired, release := context.WithDeadline(t.Context(), time.Time{})
	defer release()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for code, ctx := range map[messages.Code]context.Context{messages.CodeTimeout: expired, messages.CodeCancelled: cancelled} {
		if err := Context(ctx); err.Code != code || !errors.Is(err, ctx.Err()) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}
