package lang

// This file says how to add a language. Start with a configuration that passes lspfleet doctor, as docs/own-tools.md
// describes. Then give the language a folder, of which lua is the smallest example:
//
//	mylang/mylang.go               its row in the table
//	mylang/presets/80-mylang.toml  that configuration, with an install command
//	mylang/testdata/mylang.txtar   a small project to test it on
//
// The row embeds the presets. Add it to the table in lang.go, and init and doctor know the server.
//
//	//go:embed presets
//	var presets embed.FS
//
//	var Language = language.Language{Name: "mylang", Servers: presets}
//
// The digits are the preset's rank among all presets. init writes them in that order, which breaks ties. Two presets for
// the same files need a Choice.
//
// # A server's habits
//
// The work is in making sure that a server's silence means "clean". These presets show the remedies:
//
//	The server                                   Key                            Preset
//	cannot read the files that came with it      toolchain = "folder"           dart
//	writes beside its program                    an option with ${scratch}      lua
//	writes its project beside the sources        toolchain = "eclipse"          jdtls
//	runs another program to check                helpers                        bash
//	runs the project's settings or plugins       needs_workspace_code           eslint
//	finds nothing with empty settings            settings                       json
//	calls files clean while it loads             ready_after                    intelephense
//	answers pulls that it does not offer         diagnostics = "pull"           astro
//	checks importers against an outdated text    diagnostics = "pull-changed"   svelte
//	says nothing of a clean file                 diagnostics = "barrier"        dart
//	the same, and no request awaits its check    diagnostics = "quiet"          taplo
//	pushes late, and names no version            reopen = "always"              yaml
//	skips some files silently                    planted_fault                  ruff
//	looks at one file at a time                  imports = "none"               css
//
// Prefer a barrier to quiet, since silence proves nothing about a slow check.
//
// # A checker
//
// A verdict.Preset in the row's Checkers names the servers that bring it, and has a Plan that makes one verdict.Job for
// each project. The plan gets the operator's program from Planning.NewKit, which also makes it readable in the sandbox.
// The job's Run executes it and reads its problems. If it fails and names none, Run must return verdict.Unreadable. The
// engine runs the job on the present state and on earlier ones, and works out which errors are new.
// internal/verdict/custom.go has the smallest job, and golang/checker a full one.
//
// # The rest
//
// Every other field of language.Language is optional, and has an example to follow:
//
//	Field             Without it                                        Example
//	FileTypes         the extension is the language id                  shell
//	Syntax            outlines read it like C; reports show no causes   python
//	Folders           installed and built files count as the project's  rust
//	Sample            doctor only starts the server                     c
//	Choice            two servers for one file are a fault              python/server
//	Toolchains        the operator must give read_paths                 golang/environment
//	SessionVariables  every session has the host's variables            golang/variables.go
//	Imports           each edit has all of the server's files checked   java/source
//	Tests             its tests are known only by their paths           rust/suite
//	NewForecast       a write's report has all of the server's errors   python/checker/forecast.go
//	Dialects          the server's word stands                          yaml
//	LoadsOf           the users of a moved module pass                  lua
//	Quirks            the preset's keys decide                          c/server
//
// # Testing it
//
// testdata/PRESET.txtar is a clean project, below some TOML that says how to break it. test/presets/sample_test.go
// explains the keys. The first line of the edited file is copied to new files, so it must declare nothing.
//
//	file = "cart.my"
//	fault = "missing{n}()"
//	change = ["total(price)", "total(price, count)"]
//	user = "main.my"
//	symbol = "total"
//	-- cart.my --
//	// A cart.
//	func total(price) { return price }
//	{here}
//	-- main.my --
//	total(1)
//
// This runs the real server in the sandbox. Among its checks are seeded edits, none of which may get a stale or falsely
// clean report. Each moves the fault's line, so that an answer about an earlier text shows.
//
//	go test ./test/presets -run 'TestPreset/^mylang$' -edits 50
//
// Dialects are tested by testdata/dialects-PRESET.txtar. The gate fails on a skipped test, so pin the program's version
// in .ci/install, from its makers' own package, Debian or conda-forge.
