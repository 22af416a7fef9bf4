package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
)

// This file is what Windows does otherwise.

// OnWindows is a constant, so that all of the code compiles on every system.
const OnWindows = runtime.GOOS == "windows"

// useSystem gives a server the system's programs and, on Windows, that system's names
// for the folders in its scratch.
func (k *Kit) useSystem() (path []string) {
	if !OnWindows {
		return []string{"/usr/local/bin", "/usr/bin", "/bin"}
	}
	k.Inherit("WINDIR", "COMSPEC", "PATHEXT")
	k.Setenv("USERPROFILE", k.Scratch())
	k.Setenv("TEMP", k.env["TMPDIR"])
	k.Setenv("TMP", k.env["TMPDIR"])
	k.Setenv("LOCALAPPDATA", k.env["XDG_CACHE_HOME"])
	k.Setenv("APPDATA", filepath.Join(k.Scratch(), ".config"))
	// Otherwise a program that the server names is first looked for in the workspace.
	k.Setenv("NoDefaultCurrentDirectoryInExePath", "1")
	system := os.Getenv("SYSTEMROOT")
	return []string{filepath.Join(system, "System32"), system}
}

// command is how a program is run: on Windows, no kernel reads a script's first line.
func (k *Kit) command(program string, args []string) (string, []string, error) {
	name := Interpreter(program)
	if !OnWindows || name == "" {
		return program, args, nil
	}
	interpreter, err := k.LookPath(filepath.Base(name))
	return interpreter, append([]string{program}, args...), err
}
