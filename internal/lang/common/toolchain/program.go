package toolchain

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// ErrNotFound reports a program that is not installed.
var ErrNotFound = errors.New("was not found")

// use finds a program and makes it runnable in the sandbox, with its
// installation and its interpreter.
func (s *search) use(command string) (string, error) {
	program, err := s.lookPath(command)
	if err != nil {
		return "", err
	}
	program = s.behindShim(program)
	s.allow(program)
	if name := interpreter(program); name != "" {
		path, err := s.lookPath(name)
		if err != nil {
			return "", fmt.Errorf("%s is a script, and its interpreter is missing: %w", program, err)
		}
		s.allow(path)
	}
	return program, nil
}

// lookPath is [exec.LookPath] without the folders that a repository controls.
// An absolute command is the operator's own choice, wherever it is.
func (s *search) lookPath(command string) (string, error) {
	if filepath.IsAbs(command) {
		program, err := exec.LookPath(command)
		if err != nil {
			return "", fmt.Errorf("the program %s %w or is not executable", command, ErrNotFound)
		}
		return program, nil
	}
	skipped := ""
	for _, dir := range filepath.SplitList(s.getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		program, err := exec.LookPath(filepath.Join(dir, command))
		if err != nil {
			continue
		}
		if !s.untrusted(dir) && !s.untrusted(program) {
			return program, nil
		}
		skipped = fmt.Sprintf(" (%s is inside the workspace, so it is never run)", program)
	}
	return "", fmt.Errorf("the program %q %w on PATH%s", command, ErrNotFound, skipped)
}

// trustedPath is the operator's PATH, less the folders that a repository controls.
func (s *search) trustedPath() []string {
	return slices.DeleteFunc(filepath.SplitList(s.getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) || s.untrusted(dir) })
}

// untrusted reports whether path, or any folder on the way to it, leads into a
// workspace.
func (s *search) untrusted(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || slices.ContainsFunc(s.Untrusted, func(root string) bool { return workspace.Within(root, target) }) {
			return true
		}
	}
	return false
}

// allow makes a program and its installation readable, and puts it on PATH.
func (s *search) allow(program string) {
	s.ReadPaths = append(s.ReadPaths, program)
	if dir := filepath.Dir(program); !slices.Contains(s.path, dir) {
		s.path = append(s.path, dir)
	}
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return
	}
	s.ReadPaths = append(s.ReadPaths, installation(target)...)
	if target != program {
		// A virtualenv's interpreter is a link, with libraries on both sides.
		s.ReadPaths = append(s.ReadPaths, installation(program)...)
	}
}

// allowFirst is allow for a program that must win over others of its name.
func (s *search) allowFirst(program string) {
	s.path = slices.Insert(s.path, 0, filepath.Dir(program))
	s.allow(program)
}

// installation lists the folders that belong with a program: its packages, or
// the libraries beside its bin folder. The home folder and ~/.local have a bin
// folder too, but what lies beside it there is the user's own.
func installation(program string) (paths []string) {
	const packages = string(filepath.Separator) + "node_modules" + string(filepath.Separator)
	if before, _, ok := strings.Cut(program, packages); ok {
		// pnpm keeps each package in a folder of its own, and links them together.
		if store := filepath.Dir(before); filepath.Base(store) == ".pnpm" {
			return []string{store, filepath.Join(filepath.Dir(store), "node_modules")}
		}
		return []string{filepath.Clean(before + packages)}
	}
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	home, _ := os.UserHomeDir()
	if filepath.Base(bin) != "bin" || slices.Contains([]string{"/", "/usr", "/usr/local", home, filepath.Join(home, ".local")}, prefix) {
		return nil
	}
	for _, name := range []string{"lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"} {
		paths = append(paths, filepath.Join(prefix, name))
	}
	return paths
}

// interpreter is the program that a script's first line names, or "".
func interpreter(program string) string {
	f, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	line, _ := bufio.NewReaderSize(f, 256).ReadSlice('\n')
	rest, ok := strings.CutPrefix(string(line), "#!")
	if !ok {
		return ""
	}
	for _, word := range strings.Fields(rest) {
		if filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

// outputGrace is how long a killed toolchain's children may hold its output.
const outputGrace = 100 * time.Millisecond

// ask runs one of the operator's own tools, away from any workspace, and
// remembers its output for the life of the engine.
func (s *search) ask(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	// The tool may be a script or a shim, which looks on PATH in its turn.
	env = append(slices.Clip(env), "PATH="+strings.Join(s.trustedPath(), string(filepath.ListSeparator)))
	key := strings.Join(slices.Concat(env, []string{program}, args), "\x00")
	if answer, ok := s.finder.answers.Load(key); ok {
		return answer.([]byte), nil
	}
	program, args, err := s.command(program, args)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = string(filepath.Separator), append(os.Environ(), env...), outputGrace
	answer, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s failed (%w: %s); repair that toolchain", cmd, err, bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("%s failed (%w); repair that toolchain", cmd, err)
	}
	s.finder.answers.Store(key, answer)
	return answer, nil
}
