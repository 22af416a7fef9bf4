package main

// This file has the replay's method. The flags explain themselves with -help.
//
// The replay works in the checkout itself, where the caches are warm. The checkout must have no changes, and is restored
// after each turn and at the end, also after Ctrl-C. HEAD never moves. What the check writes to ignored files stays.
//
// The check runs once on the first state. lspfleet init then writes a configuration with default limits, in a temporary
// folder. Servers and checkers come from PATH, and see the user's own caches. All turns belong to one session, and each
// sends UserPromptSubmit, a pair of events for each Write, Edit or Bash, and Stop. The check runs after lspfleet has
// answered, so that it warms no cache for that state.
//
// # Turns
//
// The seed chooses among the last 400 commits. A change is put back only if later commits left its lines alone. Of every
// ten turns:
//
//	half-done  3  put back one file of a commit, which thereby loses a name that another of its files has
//	put-back   2  put back one to three files of a commit
//	delete     1  deletes a source file that a commit touched
//	create     1  brings back a file that a commit deleted, or else copies one
//	rename     1  undoes a commit's rename, or else moves a file
//	project    1  puts back a change to go.mod, tsconfig.json or the like, or else drops a line of it
//	input      1  deletes, renames or puts back a header, or data that a source embeds or imports
//
// A kind that the project has no files for gives way to half-done. Every fourth turn is handed errors: it starts from the
// broken state that an earlier turn left in other files. With -forward, the turns are the last merged commits that
// changed a source or a project file, each from where the last one ended. With -hunks too, each changed passage takes an
// Edit of its own, as it does for an agent.
//
// # The truth
//
// The check's exit status says whether there are errors. Lines of these forms say where, with paths that are absolute or
// start at the root:
//
//	path:line: text, path:line:column: text   Go, mypy, GCC, Clang, cargo --message-format short
//	path(line,column): text                   tsc, vue-tsc
//	path:line:column - text                   pyright, tsc --pretty
//
// Warnings and notes do not count. A check that fails and names no line has one error, in no file. An error is new if the
// state before had fewer with that file and text, and the errors of a renamed file move with it. None of this shares code
// with lspfleet.
//
// # What is counted
//
//   - Missed: the truth has a new error, and the agent was not sent back. Or a file with a new error is not named, though
//     the list was not cut and every checker had finished.
//   - False: the agent was sent back, and the truth has no new error.
//   - Gap: the end of the turn said that it was not fully checked. Such a turn can also be missed or false.
//   - Late: the answer took over 45 seconds. Stop is sent again, up to 12 times, and the last answer is judged.
//   - Repeated: the agent was not sent back, but the turn before was, for the same errors.
//   - Hidden: the agent was sent back, and the errors that it was handed keep the check from finding new ones. A second
//     run without those confirms the answer.
//   - Unfit: with -forward, the truth itself has new errors, as when the installed packages do not suit that commit. The
//     turn is not judged.
//
// Of the reports after writes, only a turn's last is of a state that the check sees.
//
//   - Shared: an error of that report is on a line where the truth has one. Others may be true too, since a check may
//     stop early.
//   - Warned: the turn caused errors, and that report lists one, warns on its line, or says that one still stands.
//   - Incomplete: a report after the first turn was pending, or had a gap.
//   - Repairs: of the half-done and put-back turns with one to five new errors, those whose reports show each broken line
//     that the commit changes, or every one if it changes none. They must also show a changed declaration for each error
//     that mentions one. The sizes are those of each turn's longest report.
//
// # Waiting
//
// -plain adds up every call of the hook, and sets that against two plain hooks: one runs the check after each tool, the
// other at the end of a turn. -pause is the model's time to think, and is not counted.
//
//   - The plain check runs in a copy of the checkout, so that each state is new to it and it warms no cache for lspfleet.
//     That holds for caches in the project or keyed by its path, which Go's is not under -trimpath.
//   - Go's cache remembers the states of an earlier replay, which would favour lspfleet. Use a new clone or a new seed.
//   - The hook at the end is charged only the turn's last check, which favours it in a turn of several writes.
//   - An error is missed if none was shown in its file during the turn, and a turn if all of its errors are.
//
// Each -peer then plays the same turns against an MCP server that a file such as testdata/gopls.toml describes. The agent
// calls its tool one pause after each write, and is charged for that and for the server's start. Calls for the files that
// were restored between turns are free. It never names a file that is gone.
//
// # The projects in docs/performance.md
//
// They were played with a pause of 2 seconds and seed 2, but for flask (5 seconds, seed 3), cli/cli (5 seconds, seed 5)
// and trpc (5 seconds, seed 2). trpc's check is tsc on six packages, of which the turns changed three. For -hunks, -paths
// took only sources: *.py, *.go, and the .ts and .tsx files of trpc's server, client, tests and two query packages.
//
// Give mypy no cache if a check keeps false errors after a module is moved and put back.
