//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
)

// This file decides what a confined program may see, for both backends of Linux. It resolves the
// spec's paths, and refuses a spec that could not be kept safely.

// systemPaths are readable by every program. /usr and /etc are not among them
// as a whole: workspaces live in /usr/src, and credentials in /etc.
var systemPaths = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libx32",
	"/usr/libexec", "/usr/include", "/usr/share",
	"/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/usr/local/lib64",
	"/usr/local/libexec", "/usr/local/include", "/usr/local/share",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld-musl-x86_64.path", "/etc/ld-musl-aarch64.path",
	"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime", "/etc/os-release",
	"/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// A view is a [Spec]'s paths, resolved: what the program is to see.
type view struct {
	workspace, scratch place
	template           string
	program            place
	// overlays are writable, and take the place of whatever is readable in them.
	overlays []overlay
	// readable has the workspace in it, and nothing that lies in a secret.
	readable []place
	// secrets are resolved up to their last element, which is never followed.
	secrets []Secret
	// isSecret has their paths.
	isSecret map[string]bool
	paths    resolver
}

func newView(spec Spec) (*view, error) {
	v := &view{paths: resolver{}}
	if err := v.setFolders(spec); err != nil {
		return nil, err
	}
	program, err := v.paths.resolve(spec.Program)
	if err != nil {
		return nil, fmt.Errorf("cannot find the program %s: %w; install it or correct the server's command", spec.Program, err)
	}
	v.program = program
	v.setSecrets(spec.Secrets)
	if err := v.setReadable(spec.ReadPaths); err != nil {
		return nil, err
	}
	for _, p := range append([]place{v.scratch}, v.readable...) {
		if p.path == "/" || within(p.path, "/proc") {
			return nil, fmt.Errorf("%s would show the host's processes to the server; name narrower folders", p.path)
		}
	}
	return v, nil
}

// setFolders resolves the workspace, the scratch and the template.
func (v *view) setFolders(spec Spec) (err error) {
	v.workspace, err = v.folder("workspace", spec.Workspace)
	if err != nil {
		return err
	}
	v.scratch, err = v.folder("scratch", spec.Scratch)
	if err != nil {
		return err
	}
	if v.workspace.path == v.scratch.path {
		return fmt.Errorf("%s cannot be both the read-only workspace and the scratch", spec.Scratch)
	}
	if spec.Template == "" {
		return nil
	}
	template, err := v.folder("template", spec.Template)
	if err != nil {
		return err
	}
	if within(template.path, v.scratch.path) || within(v.scratch.path, template.path) {
		return fmt.Errorf("the template %s and the scratch %s overlap", spec.Template, spec.Scratch)
	}
	v.template = template.path
	return nil
}

func (v *view) setSecrets(secrets []Secret) {
	v.isSecret = make(map[string]bool, len(secrets))
	for _, s := range secrets {
		// A folder that cannot be followed now is left for the backend to try.
		clean := filepath.Clean(s.Path)
		parent, _ := v.paths.resolve(filepath.Dir(clean))
		s.Path = filepath.Join(parent.path, filepath.Base(clean))
		v.secrets = append(v.secrets, s)
		v.isSecret[s.Path] = true
	}
}

// isHidden reports whether a path is or lies in a secret. One above the scratch hides nothing in it.
func (v *view) isHidden(path string) bool {
	for ; path != "/" && path != v.scratch.path; path = filepath.Dir(path) {
		if v.isSecret[path] {
			return true
		}
	}
	return path == "/" && v.isSecret[path]
}

// setReadable must follow setSecrets. It skips a read path that is missing or hidden.
func (v *view) setReadable(readPaths []string) error {
	for _, needed := range []place{v.workspace, v.program} {
		if v.isHidden(needed.path) {
			return fmt.Errorf("%s lies in a protected path; move it or narrow the protection", needed.path)
		}
		v.readable = append(v.readable, needed)
	}
	for _, path := range slices.Concat(systemPaths, readPaths) {
		p, err := v.paths.resolve(path)
		if err == nil && !v.isHidden(p.path) {
			v.readable = append(v.readable, p)
		}
	}
	return nil
}

func (v *view) folder(role, path string) (place, error) {
	p, err := v.paths.resolve(path)
	if err != nil {
		return p, fmt.Errorf("cannot find the %s %s: %w", role, path, err)
	}
	if !p.isFolder {
		return p, fmt.Errorf("the %s %s is not a folder", role, path)
	}
	return p, nil
}
