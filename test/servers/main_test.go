// Package servers_test runs the engine on the real language servers that have
// presets, in the sandbox. .ci/install installs them.
package servers_test

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
