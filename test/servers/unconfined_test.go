package servers_test

import "testing"

// With kit.UnconfinedVariable set, the whole package runs unconfined.
func TestGoplsWithNoSandboxOfOurs(t *testing.T) {
	for _, backend := range []string{"unconfined", "bubblewrap"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			conform(t, named("gopls"), backend)
		})
	}
}
