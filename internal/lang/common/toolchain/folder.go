package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// ownFolder is the folder above a program's bin folder, or "" if it has none, or
// that is the system's or the user's and not the program's.
func ownFolder(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	dir := filepath.Dir(filepath.Dir(target))
	home, _ := os.UserHomeDir()
	if filepath.Base(filepath.Dir(target)) != "bin" || workspace.Within(dir, home) || slices.Contains([]string{"/", "/usr", "/usr/local", filepath.Join(home, ".local")}, dir) {
		return ""
	}
	return dir
}

// folderToolchain is for a server that is unpacked from an archive, and reads
// whatever came with it.
func folderToolchain(_ context.Context, s *search) error {
	dir := ownFolder(s.Program)
	if dir == "" {
		return nil
	}
	if s.ReadPaths = append(s.ReadPaths, dir); exists(filepath.Join(dir, "conda-meta")) {
		// Conda's scripts expect their environment to be active.
		s.env["CONDA_PREFIX"], s.path = dir, slices.Insert(s.path, 0, filepath.Join(dir, "bin"))
	}
	return nil
}

// jvmToolchain adds a Java runtime to the server's folder, and keeps what that
// writes in the scratch: it takes its home from /etc/passwd, and ignores TMPDIR.
func jvmToolchain(ctx context.Context, s *search) error {
	if err := folderToolchain(ctx, s); err != nil {
		return err
	}
	java, err := s.findJava()
	if err != nil {
		return err
	}
	s.allowFirst(java)
	if home := ownFolder(java); home != "" {
		s.env["JAVA_HOME"], s.ReadPaths = home, append(s.ReadPaths, home)
		// A distribution keeps the runtime's settings in /etc, behind links.
		if security, err := filepath.EvalSymlinks(filepath.Join(home, "conf", "security", "java.security")); err == nil {
			s.ReadPaths = append(s.ReadPaths, filepath.Dir(filepath.Dir(security)))
		}
	}
	s.env["JAVA_TOOL_OPTIONS"] = strings.Join([]string{
		`"-Duser.home=` + s.Scratch + `"`, `"-Djava.io.tmpdir=` + s.env["TMPDIR"] + `"`, "-XX:-UsePerfData",
	}, " ")
	return nil
}

// findJava prefers the runtime that the operator gave this server, then one that
// came with it, and then the host's.
func (s *search) findJava() (string, error) {
	if home := s.server.Env["JAVA_HOME"]; home != "" {
		return s.lookPath(filepath.Join(home, "bin", "java"))
	}
	for _, home := range []string{ownFolder(s.Program), os.Getenv("JAVA_HOME")} {
		if java := filepath.Join(home, "bin", "java"); filepath.IsAbs(java) && !s.untrusted(java) {
			return java, nil
		}
	}
	java, err := s.lookPath("java")
	if err != nil {
		return "", fmt.Errorf("it needs a Java runtime: %w", err)
	}
	return java, nil
}
