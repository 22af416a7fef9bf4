package preset

import "github.com/lspfleet/lspfleet/internal/config"

var presets = []Preset{gopls, clangd, pyright, ty, ruff, typescriptLanguageServer, typescript, rustAnalyzer}

var gopls = Preset{
	Install: "go install golang.org/x/tools/gopls@v0.23.0",
	Blind: Blindness{
		Errors: []string{"no package metadata", "no package for file", "no views"},
		Why:    "it is in no package that can be loaded: build tags exclude it, go.mod or go.work is broken or leaves it out, or a required module is not downloaded; run go vet on it",
	},
	Server: config.Server{
		Name:       "gopls",
		Command:    "gopls",
		Extensions: []string{"go"},
		Toolchain:  "go",
		// Diagnostics are pulled, so the pass that gopls would run after
		// each edit is wasted work. Every pull waits for the analyzers, so
		// Staticcheck's style suggestions are off. Its SA checks, which find
		// bugs, stay as gopls has them, and so does vet.
		InitializationOptions: []byte(`{"pullDiagnostics":true,"diagnosticsTrigger":"Save","linksInHover":false,"symbolScope":"workspace","analyses":{
			"QF1002":false,"QF1003":false,"QF1004":false,"QF1009":false,"QF1010":false,"QF1012":false,"S1000":false,
			"S1001":false,"S1003":false,"S1004":false,"S1007":false,"S1009":false,"S1010":false,"S1012":false,
			"S1017":false,"S1018":false,"S1019":false,"S1020":false,"S1023":false,"S1024":false,"S1028":false,
			"S1030":false,"S1031":false,"S1032":false,"S1033":false,"S1034":false,"S1035":false,"S1036":false,
			"S1037":false,"S1038":false,"S1039":false,"S1040":false}}`),
		Env: map[string]string{"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOTELEMETRY": "off", "GOPACKAGESDRIVER": "off"},
		// gopls holds each request until the workspace is loaded.
		Ready:         config.ReadyNone,
		ProjectFiles:  []string{"go.mod", "go.sum", "go.work", "go.work.sum"},
		ProjectReload: config.ReloadNotify,
		EmptyErrors: []string{
			"no identifier found", "no object found", "no object for", "no type name found",
			"is not a function", "not a type", "not a method", "references to builtin", "has no position",
			"identifier not found", "no symbol here", "denotes unknown object", "not a dynamic function call", "undefined label",
			"no enclosing syntax", "failed to resolve import", "has no readable files", "no package data", "no package metadata",
			"no package for file", "found no package containing", "can't find non-Go definition", "does not match any files",
			"find linkname", "rune error", "pos 0 is not in range", "hover position not within file",
		},
	},
}

var clangd = Preset{
	Install:      "apt install clangd",
	ImportsFiles: true,
	IndexesOnce:  true,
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
}

var pythonExtensions = []string{"py", "pyi"}

// pythonProbe is a syntax error: a project can turn off any rule, but not that.
const pythonProbe = ")\n"

var pyright = Preset{
	Install:      "npm install -g pyright",
	ImportsFiles: true,
	Blind: Blindness{
		Probe: pythonProbe,
		Why:   `the project's "ignore" or "exclude" setting, or a comment at its top, turns checks off for it`,
	},
	Server: config.Server{
		Name:       "pyright",
		Command:    "pyright-langserver",
		Args:       []string{"--stdio"},
		Extensions: pythonExtensions,
		Toolchain:  "python",
		Settings:   []byte(`{"python":{"analysis":{"autoSearchPaths":true,"diagnosticMode":"openFilesOnly"}}}`),
		// It offers pulls only by registering them.
		DynamicRegistration: new(true),
		Ready:               config.ReadyFirstAnswer,
		ProjectFiles:        []string{"pyrightconfig.json", "pyproject.toml"},
	},
}

var ty = Preset{
	Install:      "uv tool install ty",
	ImportsFiles: true,
	Blind: Blindness{
		Probe: pythonProbe,
		Why:   "the project's settings, an ignore file or a comment at its top turn checks off for it",
	},
	Server: config.Server{
		Name:         "ty",
		Command:      "ty",
		Args:         []string{"server"},
		Extensions:   pythonExtensions,
		Toolchain:    "python",
		Ready:        config.ReadyNone,
		ProjectFiles: []string{"ty.toml", "pyproject.toml"},
	},
}

var ruff = Preset{
	Install: "uv tool install ruff",
	Blind:   Blindness{Probe: pythonProbe, Why: "the project's settings exclude it"},
	Server: config.Server{
		Name:            "ruff",
		Command:         "ruff",
		Args:            []string{"server"},
		Extensions:      pythonExtensions,
		DiagnosticsOnly: new(true),
		Env:             map[string]string{"RUFF_NO_CACHE": "true"},
		Ready:           config.ReadyNone,
		ProjectFiles:    []string{"ruff.toml", ".ruff.toml", "pyproject.toml"},
	},
}

var (
	scriptExtensions   = []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"}
	scriptProjectFiles = []string{"tsconfig.json", "tsconfig.*.json", "jsconfig.json", "package.json"}
)

var typescriptLanguageServer = Preset{
	Install:      "npm install -g typescript-language-server typescript@5",
	ImportsFiles: true,
	Server: config.Server{
		Name:       "typescript-language-server",
		Command:    "typescript-language-server",
		Args:       []string{"--stdio"},
		Extensions: scriptExtensions,
		Toolchain:  "tsserver",
		// The syntax server would answer from one file while the project loads.
		InitializationOptions: []byte(`{"disableAutomaticTypingAcquisition":true,"tsserver":{"useSyntaxServer":"never"}}`),
		Diagnostics:           config.DiagnosticsTSServer,
		// tsserver throws this when asked for the implementations of a comment.
		EmptyErrors: []string{"Cannot read properties of undefined (reading 'kind')"},
		// tsserver takes one request at a time, and loads a project within one.
		Ready:        config.ReadyNone,
		ProjectFiles: scriptProjectFiles,
	},
}

var typescript = Preset{
	Install:      "npm install -g typescript@7",
	ImportsFiles: true,
	Server: config.Server{
		Name:       "typescript",
		Command:    "tsc",
		Args:       []string{"--lsp", "--stdio"},
		Extensions: scriptExtensions,
		Toolchain:  "tsc",
		Settings: []byte(`{"js/ts":{"tsserver":{"automaticTypeAcquisition":{"enabled":false}}},
			"typescript":{"disableAutomaticTypeAcquisition":true}}`),
		// A client that registers no watchers has the server watch by itself,
		// and hear of changes late.
		DynamicRegistration: new(true),
		Ready:               config.ReadyNone,
		ProjectFiles:        scriptProjectFiles,
	},
}

var rustAnalyzer = Preset{
	Install:      "rustup component add rust-analyzer rust-src",
	ImportsFiles: true,
	Blind: Blindness{
		Codes:      []string{"unlinked-file"},
		Unresolved: true,
		// This is an error only if the standard library has loaded too.
		Probe: "const _: () = Option::Some(1u8);\n",
		Why:   "no mod line reaches it, a cfg or rust-analyzer.toml turns it off, or the standard library did not load; declare it, or run cargo check",
	},
	Caveat: "rust-analyzer misses borrow errors, unresolved paths like a::b, and generated code; run cargo check for those",
	Server: config.Server{
		Name:       "rust-analyzer",
		Command:    "rust-analyzer",
		Extensions: []string{"rs"},
		Toolchain:  "rust",
		// With cargo check off, only the experimental diagnostics find an
		// unresolved name.
		InitializationOptions: []byte(`{"checkOnSave":false,"cargo":{"buildScripts":{"enable":false}},"procMacro":{"enable":false},
			"cachePriming":{"enable":false},"diagnostics":{"experimental":{"enable":true}},
			"workspace":{"symbol":{"search":{"kind":"all_symbols"}}}}`),
		// These win over a workspace's .cargo/config.toml, which could name
		// programs and compiler plugins.
		Env: map[string]string{
			"CARGO_NET_OFFLINE": "true", "RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": "", "CARGO_ENCODED_RUSTFLAGS": "",
		},
		// Without registered watchers it watches by itself, and hears late.
		DynamicRegistration: new(true),
		Ready:               config.ReadyServerStatus,
		// A server that is pulled from hears of no save, on which a workspace's
		// rust-analyzer.toml could have it build.
		Diagnostics:  config.DiagnosticsPull,
		ProjectFiles: []string{"Cargo.toml", "Cargo.lock", "rust-analyzer.toml"},
	},
}
