package toolchain

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the operator's programs, and tells them from those of a workspace.

// ErrNotFound reports a program that is not installed.
var ErrNotFound = errors.New("was not found")

// Use finds one of the operator's programs, by its name on PATH or its absolute path,
// and makes it runnable, with its installation and its interpreter. The error for a
// program that is not installed wraps [ErrNotFound].
func (k *Kit) Use(command string) (string, error) {
	program, err := k.LookPath(command)
	if err != nil {
		return "", err
	}
	program = k.BehindShim(program)
	k.Allow(program)
	if name := Interpreter(program); name != "" {
		interpreter, err := k.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("%s is a script, and its interpreter is missing: %w", program, err)
		}
		k.Allow(interpreter)
	}
	return program, nil
}

// useHelpers makes the programs that a server runs runnable. Without them most
// servers start all the same, and call every file clean.
func (k *Kit) useHelpers() error {
	for _, helper := range k.Keys.Helpers {
		// A server that is given by its path often has them beside it.
		beside := filepath.Join(filepath.Dir(k.Found.Program), helper)
		if Exists(beside) && !k.IsUntrusted(beside) {
			helper = beside
		}
		if _, err := k.Use(helper); err != nil {
			return fmt.Errorf("it checks nothing without its helper: %w", err)
		}
	}
	return nil
}

// LookPath is [exec.LookPath] without the folders that a repository controls.
// An absolute command is the operator's own choice, wherever it is.
func (k *Kit) LookPath(command string) (string, error) {
	if filepath.IsAbs(command) {
		program, err := exec.LookPath(command)
		if err != nil {
			return "", fmt.Errorf("the program %s %w or is not executable", command, ErrNotFound)
		}
		return program, nil
	}
	skipped := ""
	for _, dir := range filepath.SplitList(k.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		program, err := exec.LookPath(filepath.Join(dir, command))
		if err != nil {
			continue
		}
		if !k.IsUntrusted(dir) && !k.IsUntrusted(program) {
			return program, nil
		}
		skipped = fmt.Sprintf(" (%s is inside the workspace, so it is never run)", program)
	}
	return "", fmt.Errorf("the program %q %w on PATH%s", command, ErrNotFound, skipped)
}

// TrustedPath is the operator's PATH, less the folders that a repository controls.
func (k *Kit) TrustedPath() []string {
	dirs := filepath.SplitList(k.Getenv("PATH"))
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) || k.IsUntrusted(dir) })
}

// IsUntrusted reports whether path, or any folder on the way to it, leads into a
// workspace or nowhere.
func (k *Kit) IsUntrusted(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return true
		}
		for _, root := range k.Place.Untrusted {
			if workspace.Within(root, target) {
				return true
			}
		}
	}
	return false
}

// Allow makes a program and its installation readable, and puts it on PATH.
func (k *Kit) Allow(program string) {
	k.Read(program)
	if dir := filepath.Dir(program); !slices.Contains(k.path, dir) {
		k.path = append(k.path, dir)
	}
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return
	}
	k.Read(Installation(target)...)
	if target != program {
		// An environment's interpreter is a link, with libraries on both sides.
		k.Read(Installation(program)...)
	}
}

// Prefer is [Kit.Allow] for a program that must win over others of its name.
func (k *Kit) Prefer(program string) {
	k.PrependPath(filepath.Dir(program))
	k.Allow(program)
}

// PrependPath puts a folder first on the program's PATH.
func (k *Kit) PrependPath(dir string) { k.path = slices.Insert(k.path, 0, dir) }

// Replace takes another program for the server's, and drops all that was allowed so far.
func (k *Kit) Replace(program string) {
	k.Found.Program = program
	k.Found.ReadPaths = nil
	k.path = nil
	k.Allow(program)
}

// Interpreter is the program that a script's first line names, or "".
func Interpreter(program string) string {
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
		belongsToEnv := filepath.Base(word) == "env" || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		if !belongsToEnv {
			return word
		}
	}
	return ""
}

// outputGrace is how long a toolchain's children may hold its output. A busy machine needs some of it to drain the pipe.
const outputGrace = 10 * time.Second

// Ask runs one of the operator's programs outside the sandbox and away from any
// workspace. It gets none of the session's variables but those in env, since one such as a
// search path could have it load the workspace's code. Its answer is remembered for the life of the engine.
func (k *Kit) Ask(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	// The tool may be a script or a shim, which looks on PATH in its turn.
	path := strings.Join(k.TrustedPath(), string(filepath.ListSeparator))
	env = append(slices.Clip(env), "PATH="+path)
	withheld := slices.Sorted(maps.Keys(k.Place.Variables))
	key := strings.Join(slices.Concat(withheld, env, []string{program}, args), "\x00")
	if answer, ok := k.finder.answers.Load(key); ok {
		return answer.([]byte), nil
	}
	program, args, err := k.command(program, args)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = string(filepath.Separator)
	cmd.Env = append(k.sharedEnviron(), env...)
	cmd.WaitDelay = outputGrace
	answer, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s failed (%w: %s); repair that toolchain", cmd, err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed (%w); repair that toolchain", cmd, err)
	}
	k.finder.answers.Store(key, answer)
	return answer, nil
}
