package cluster

import (
	"crypto/tls"
	"errors"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps the reason why a peer is not connected. NATS tries again without end and without
// a word, also when the hub has new credentials and no try can succeed.

// A trouble follows one connection. NATS calls its handlers one at a time.
type trouble struct {
	// role is "client" or "worker".
	role string
	// tell hears of each change. It may be nil.
	tell func(error)
	// now is nil while there is a connection.
	now atomic.Pointer[messages.Error]
}

func (t *trouble) options() []nats.Option {
	return []nats.Option{
		nats.DisconnectErrHandler(func(*nats.Conn, error) { t.set(errNoHub()) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			if isRefusal(err) {
				t.set(fail.New(messages.CodeDenied,
					"the %s's join file no longer suits the hub (%w); get the present one, and start the %[1]s again", t.role, err))
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { t.set(nil) }),
		// The library gives up after an error of the server's that it does not know.
		nats.ClosedHandler(func(conn *nats.Conn) {
			t.set(fail.New(messages.CodeClosed, "the hub has ended the connection (%w); start the %s again", conn.LastError(), t.role))
		}),
		nats.NoCallbacksAfterClientClose(),
	}
}

// isRefusal tells credentials that the hub does not take, and a certificate that is not the one to trust.
func isRefusal(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked) ||
		errors.Is(err, nats.ErrAccountAuthExpired) || errors.As(err, new(*tls.CertificateVerificationError))
}

func (t *trouble) set(err *messages.Error) {
	before := t.now.Swap(err)
	switch {
	case t.tell == nil:
	case err == nil:
		t.tell(nil)
	case before == nil || before.Code != err.Code:
		t.tell(err)
	}
}

// why explains a message that could not be sent.
func (t *trouble) why() error {
	if err := t.now.Load(); err != nil {
		return err
	}
	return errNoHub()
}

func errNoHub() *messages.Error {
	return fail.New(messages.CodeUnavailable, "the hub cannot be reached; call again when it is back")
}
