//go:build unix

package environment_test

import (
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

func TestWorkspacesTSServerRunsOnlyIfItsCodeMay(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Write("bin/node", "")
	m.Write("lib/node_modules/server/cli.js", "#!/usr/bin/env node\n")
	m.Link("bin/server", "lib/node_modules/server/cli.js")
	install := func(dir, version string) {
		m.Write(dir+"/package.json", "{}")
		m.Write(dir+"/node_modules/typescript/package.json", `{"version": "`+version+`"}`)
		m.Write(dir+"/node_modules/typescript/lib/tsserver.js", "")
	}
	want := func(what string, mayRun bool, dir string) {
		t.Helper()
		place := toolchain.Place{Root: m.Abs("work"), Untrusted: []string{m.Abs("work")}, Scratch: m.Abs("state/scratch")}
		server := config.Server{Command: "server", Toolchain: "tsserver", RunWorkspaceCode: mayRun}
		found, err := lang.NewFinder().Find(t.Context(), server, place)
		if err != nil {
			t.Fatal(err)
		}
		m.Equal(what, toolchain.Option[string](found.Options, "tsserver.path"), "~/"+dir+"/node_modules/typescript/lib/tsserver.js")
	}
	install("lib", "5.9.3")
	install("elsewhere", "6.0.3")
	m.Write("work/linked/package.json", "{}")
	m.Link("work/linked/node_modules", "elsewhere/node_modules")
	install("work/old", "4.9.5")
	want("that for one which is too old, and one out of sight", true, "lib")

	install("work/a", "5.4.5")
	install("work/b", "6.0.3")
	install("work/c", "6.0.3")
	want("that of most packages", true, "work/c")
	want("that without the key", false, "lib")
}
