//go:build linux

package probe_test

import (
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { fake.Main(m) }

func TestProveNamesTheKeysToSet(t *testing.T) {
	kit.Slow(t)
	const clean, noPulls = "-- broken.fk --\nerror old\n-- clean.fk --\n", `{"textDocumentSync":1}`
	for name, c := range map[string]struct {
		script script.Script
		files  string
		fails  bool
		want   []string
	}{
		"sound":             {files: clean, want: []string{"calls clean.fk clean, and finds a fault"}},
		"no file":           {want: []string{"calls empty.fk clean"}},
		"no clean file":     {files: "-- a.fk --\nerror old\n", want: []string{"was not tested"}},
		"unversioned":       {script: script.Script{Mode: script.Unversioned}, files: clean, want: []string{`reopen = "always"`}},
		"pulls not offered": {script: script.Script{Capabilities: noPulls}, files: clean, fails: true, want: []string{`set diagnostics = "pull"`}},
		"silent when clean": {script: script.Script{Mode: script.Push, Terse: true}, files: clean, fails: true, want: []string{`set diagnostics = "quiet"`}},
		"blind":             {script: script.Script{Blind: true}, files: clean, fails: true, want: []string{"unproven", "clean.fk", "helpers", "planted_fault"}},
		"no start":          {script: script.Script{OnStart: "crash read-only file system"}, files: clean, fails: true, want: []string{"read-only file system", "${scratch}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := probe.New(lspfleet.Config{Limits: lspfleet.Limits{StartTimeoutSeconds: 60, QueryTimeoutSeconds: 8}}, kit.Workspace(t, c.files))
			kit.Check(t, err)
			defer func() { kit.Check(t, p.Close()) }()
			server := fake.Server(c.script)
			server.PlantedFault = nil
			said, err := p.Prove(t.Context(), server)
			if (err != nil) != c.fails {
				t.Fatalf("it says %q, and %v", said, err)
			} else if c.fails {
				said = err.Error()
			}
			kit.Contains(t, said, c.want...)
		})
	}
}
