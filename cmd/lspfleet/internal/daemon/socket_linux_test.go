package daemon

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestAnOldDaemonLeavesTheNewOnesSocket(t *testing.T) {
	a, old := listen(t)
	kit.Check(t, os.Remove(a.Socket()))
	successor, err := a.Listen(t.Context())
	kit.Check(t, err)

	kit.Check(t, old.Close())
	conn, err := a.dial()
	kit.Check(t, err)
	kit.Check(t, conn.Close())

	kit.Check(t, successor.Close())
	_, err = os.Lstat(a.Socket())
	kit.Equal(t, "the last daemon has removed its socket", errors.Is(err, fs.ErrNotExist), true)
}
