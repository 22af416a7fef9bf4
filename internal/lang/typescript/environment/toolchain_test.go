//go:build unix

package environment_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

func TestTSServer(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Prints("bin/node", "~/volta/node/bin/node")
	m.Write("volta/node/bin/node", "")
	m.Write("lib/node_modules/server/cli.js", "#!/usr/bin/env node\n")
	m.Link("bin/server", "lib/node_modules/server/cli.js")
	m.Write("work/node_modules/typescript/lib/tsserver.js", "")
	m.Refuses("server", "tsserver", "never run", "npm install")

	m.Write("lib/node_modules/typescript/lib/tsserver.js", "")
	m.Write("node_modules/dep/index.js", "")
	install := m.Find("server", "tsserver")
	m.Equal("the options", string(install.Options), `{"tsserver":{"path":"~/lib/node_modules/typescript/lib/tsserver.js"}}`)
	m.Equal("the start of PATH", filepath.SplitList(langtest.Variable(install, "PATH"))[0], "~/volta/node/bin")
	m.Readable(install, true, "node_modules/dep", "volta/node/bin/node")
}

func TestTSC(t *testing.T) {
	m := langtest.NewMachine(t)
	m.Prints("lib/node_modules/typescript/bin/tsc", "Version 6.0.1")
	m.Link("bin/tsc", "lib/node_modules/typescript/bin/tsc")
	m.Refuses("tsc", "tsc", "TypeScript 6.0.1", "typescript@7", "typescript-language-server")

	native := "lib/node_modules/typescript/node_modules/@typescript/typescript-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/lib/tsc"
	m.Prints(native, "Version 7.1.2")
	m.Equal("the program", m.Find("tsc", "tsc").Program, "~/"+native)
}

func TestProgramsThatPnpmInstalled(t *testing.T) {
	m := langtest.NewMachine(t)
	const store = "global/5/.pnpm/"
	shim := func(name, target string) {
		m.Write("bin/"+name, "#!/bin/sh\nbasedir=$(dirname \"$0\")\nif [ -x \"$basedir/node\" ]; then\n  exec \"$basedir/node\"  \"$basedir/"+target+
			"\" \"$@\"\nelse\n  exec node  \"$basedir/"+target+"\" \"$@\"\nfi\n")
		m.Write("bin/"+target, "#!/usr/bin/env node\n")
	}
	m.Write("bin/node", "")
	shim("server", store+"server@1/node_modules/server/cli.js")
	shim("tsserver", store+"typescript@5/node_modules/typescript/bin/tsserver")
	m.Write("bin/"+store+"typescript@5/node_modules/typescript/lib/tsserver.js", "")
	install := m.Find("server", "tsserver")
	m.Equal("the program", install.Program, "~/bin/"+store+"server@1/node_modules/server/cli.js")
	m.Equal("tsserver", toolchain.Option[string](install.Options, "tsserver.path"), "~/bin/"+store+"typescript@5/node_modules/typescript/lib/tsserver.js")
	m.Readable(install, true, "bin/"+store+"dependency@1/node_modules/dependency")
	m.Readable(install, false, "bin/store")

	shim("planted", "../work/node_modules/server/cli.js")
	m.Readable(m.Find("planted", "none"), false, "work/node_modules")
}
