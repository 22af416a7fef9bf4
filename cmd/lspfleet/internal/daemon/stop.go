package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// This file stops a daemon. The request goes over the connection, so it reaches no other process, and needs no signal.

// opStop is a request in every version of the protocol from 4 on. It has no response: the daemon hangs up.
const opStop service.Op = "stop"

// askToStop returns once the daemon takes no more calls. It may not have left its address yet.
func (c *Conn) askToStop(ctx context.Context) {
	defer c.Close()
	_, _ = c.exchange(ctx, []byte(`{"op":"`+opStop+`"}`)) // the next connection shows what came of it
}

// Stop ends the daemon, and one of the first release. It returns their process ids once they have left their addresses.
// One that cannot be stopped does not spare the other.
func (a Address) Stop(ctx context.Context) (pids []int, failures error) {
	for _, stop := range []func(context.Context) (int, error){a.StopFormer, a.stopPresent} {
		pid, err := stop(ctx)
		if err == nil {
			pids = append(pids, pid)
		} else if !errors.Is(err, ErrAbsent) {
			failures = errors.Join(failures, err)
		}
	}
	return pids, failures
}

func (a Address) stopPresent(ctx context.Context) (pid int, err error) {
	conn, err := a.Connect(ctx)
	if err != nil {
		return 0, err
	}
	conn.askToStop(ctx)
	return conn.PID, a.awaitLeaving(ctx, conn.PID)
}

// StopOlder frees the address for this program's daemon, if an older one has it. [Address.Listen] reports any failure.
func (a Address) StopOlder(ctx context.Context) {
	conn, err := a.Connect(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.IsOlder() {
		conn.askToStop(ctx)
		_ = a.awaitLeaving(ctx, conn.PID)
	}
}

// awaitLeaving returns when a process no longer has the address. A hook may have put another there by then.
func (a Address) awaitLeaving(ctx context.Context, pid int) error {
	const lookGap = 10 * time.Millisecond
	for until := time.Now().Add(prompt); time.Now().Before(until); time.Sleep(lookGap) {
		conn, err := a.Connect(ctx)
		if errors.Is(err, ErrAbsent) {
			return nil
		}
		if err != nil {
			return err
		}
		conn.Close()
		if conn.PID != pid {
			return nil
		}
	}
	return service.Errorf(messages.CodeTimeout, "the daemon does not stop; end process %d", pid)
}
