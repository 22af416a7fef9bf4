//go:build unix

package main

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAFailingTestThatWasNotNamedIsAMiss(t *testing.T) {
	repo := kit.NewRepository(t, `
git init -q; git config user.name t; git config user.email t@example.com
echo 'x = 1 == 1' >a.py; echo 'import a' >test_a.py; echo >test_b.py; git add .; git commit -qm one`)
	for failing, want := range map[string]string{"test_a.py": "1 faults, 0 misses, 1 of 2", "test_b.py": "1 faults, 1 misses, 1 of 2"} {
		suite := "grep -q == a.py || { echo FAILED " + failing + "; exit 1; }"
		var out strings.Builder
		err := measure(options{root: repo.Root, sources: `^a\.py$`, suite: suite, failed: `^FAILED (.*)`, faults: 1}, &out)
		kit.Contains(t, out.String(), want)
		kit.Equal(t, "it fails", err != nil, failing == "test_b.py")
		kit.Equal(t, "what is left changed", repo.Run("git status --short"), "")
	}
}
