package preset

import "github.com/lspfleet/lspfleet/internal/config"

var presets = []Preset{
	{
		Install: "go install golang.org/x/tools/gopls@v0.23.0",
		Server: config.Server{
			Name:       "gopls",
			Command:    "gopls",
			Extensions: []string{"go"},
			Toolchain:  "go",
			// Diagnostics are pulled, so the pass that gopls would run after
			// each edit is wasted work.
			InitializationOptions: []byte(`{"pullDiagnostics":true,"diagnosticsTrigger":"Save","linksInHover":false,"symbolScope":"workspace"}`),
			Env:                   map[string]string{"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOTELEMETRY": "off"},
			// gopls holds each request until the workspace is loaded.
			Ready:         config.ReadyNone,
			ProjectFiles:  []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
			ProjectReload: config.ReloadNotify,
			EmptyErrors: []string{
				"no identifier found", "no object found", "no object for", "no type name found",
				"is not a function", "not a type", "not a method", "references to builtin", "has no position",
			},
		},
	},
	{
		Install: "apt install clangd",
		// A repository's .clangd can add compiler flags. Headers must come
		// from open documents for an earlier state to be checked.
		Flags: []string{"--enable-config=false", "--use-dirty-headers", "--log=error"},
		Server: config.Server{
			Name:         "clangd",
			Command:      "clangd",
			Extensions:   []string{"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"},
			Diagnostics:  config.DiagnosticsPush,
			Reopen:       config.ReopenIncludes,
			Ready:        config.ReadyIndexing,
			ProjectFiles: []string{"compile_commands.json", "compile_flags.txt"},
		},
	},
}
