package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file is what Windows does otherwise.

const onWindows = runtime.GOOS == "windows"

// useSystem gives a server the system's programs and, on Windows, that system's names
// for the folders in its scratch.
func (s *search) useSystem() (path []string) {
	if !onWindows {
		return []string{"/usr/local/bin", "/usr/bin", "/bin"}
	}
	s.inherit("WINDIR", "COMSPEC", "PATHEXT")
	s.env["USERPROFILE"], s.env["TEMP"], s.env["TMP"] = s.Scratch, s.env["TMPDIR"], s.env["TMPDIR"]
	s.env["LOCALAPPDATA"], s.env["APPDATA"] = s.env["XDG_CACHE_HOME"], filepath.Join(s.Scratch, ".config")
	// Otherwise a program that the server names is first looked for in the workspace.
	s.env["NoDefaultCurrentDirectoryInExePath"] = "1"
	system := os.Getenv("SYSTEMROOT")
	return []string{filepath.Join(system, "System32"), system}
}

// launcherTarget matches the line on which a launcher of npm's or pnpm's runs a
// package's program.
var launcherTarget = lazy.Regexp(`"%(?:~dp0|dp0%)\\([^"%]+)" +%\*`)

// behindLauncher returns the program that such a .cmd file would run. Through the file,
// arguments would be taken for commands.
func (s *search) behindLauncher(program string) string {
	if !strings.EqualFold(filepath.Ext(program), ".cmd") {
		return program
	}
	text, _ := workspace.ReadSmall(program)
	if match := launcherTarget.FindSubmatch(text); match != nil {
		target := filepath.Join(filepath.Dir(program), strings.ReplaceAll(string(match[1]), `\`, "/"))
		if exists(target) && !s.untrusted(target) {
			return target
		}
	}
	return program
}

// command is how a program is run: on Windows, no kernel reads a script's first line.
func (s *search) command(program string, args []string) (string, []string, error) {
	name := interpreter(program)
	if !onWindows || name == "" {
		return program, args, nil
	}
	path, err := s.lookPath(filepath.Base(name))
	return path, append([]string{program}, args...), err
}
