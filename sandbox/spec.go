package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func (s Spec) workingDir() string { return cmp.Or(s.Dir, s.Workspace) }

func checkSpec(spec Spec) error {
	if spec.Stdin == nil || spec.Stdout == nil || spec.Stderr == nil {
		return errors.New("the spec needs Stdin, Stdout and Stderr")
	}
	if spec.MemoryLimitBytes < 0 || spec.FileLimitBytes < 0 || spec.ProcessLimit < 0 || spec.CPULimitPercent < 0 {
		return errors.New("the spec has a negative limit; use 0 for none")
	}
	paths := append([]string{spec.Program, spec.Workspace, spec.workingDir(), spec.Scratch}, spec.ReadPaths...)
	if spec.Template != "" {
		paths = append(paths, spec.Template)
	}
	for _, secret := range spec.Secrets {
		paths = append(paths, secret.Path)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the path %q is not absolute", path)
		}
	}
	for _, text := range slices.Concat(paths, spec.Args, spec.Env) {
		if strings.ContainsRune(text, 0) {
			return errors.New("a path, argument or variable has a NUL byte in it")
		}
	}
	return nil
}
