//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
)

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
	paths   resolver
}

func newView(spec Spec) (*view, error) {
	v := &view{paths: resolver{}}
	var err error
	if v.workspace, err = v.folder("workspace", spec.Workspace); err != nil {
		return nil, err
	}
	if v.scratch, err = v.folder("scratch", spec.Scratch); err != nil {
		return nil, err
	}
	if v.workspace.path == v.scratch.path {
		return nil, fmt.Errorf("%s cannot be both the read-only workspace and the scratch", spec.Scratch)
	}
	if spec.Template != "" {
		template, err := v.folder("template", spec.Template)
		if err != nil {
			return nil, err
		}
		if within(template.path, v.scratch.path) || within(v.scratch.path, template.path) {
			return nil, fmt.Errorf("the template %s and the scratch %s overlap", spec.Template, spec.Scratch)
		}
		v.template = template.path
	}
	program, err := v.paths.resolve(spec.Program)
	if err != nil {
		return nil, fmt.Errorf("cannot find the program %s: %w; install it or correct the server's command", spec.Program, err)
	}
	v.program = program

	secret := make(map[string]bool, len(spec.Secrets))
	for _, s := range spec.Secrets {
		// A folder that cannot be followed now is left for the backend to try.
		clean := filepath.Clean(s.Path)
		parent, _ := v.paths.resolve(filepath.Dir(clean))
		s.Path = filepath.Join(parent.path, filepath.Base(clean))
		v.secrets = append(v.secrets, s)
		secret[s.Path] = true
	}
	hidden := func(path string) bool {
		for ; path != "/" && path != v.scratch.path; path = filepath.Dir(path) {
			if secret[path] {
				return true
			}
		}
		return path == "/" && secret[path]
	}
	for _, needed := range []place{v.workspace, program} {
		if hidden(needed.path) {
			return nil, fmt.Errorf("%s lies in a protected path; move it or narrow the protection", needed.path)
		}
		v.readable = append(v.readable, needed)
	}
	for _, path := range slices.Concat(systemPaths, spec.ReadPaths) {
		if p, err := v.paths.resolve(path); err == nil && !hidden(p.path) {
			v.readable = append(v.readable, p)
		}
	}
	for _, p := range append([]place{v.scratch}, v.readable...) {
		if p.path == "/" || within(p.path, "/proc") {
			return nil, fmt.Errorf("%s would show the host's processes to the server; name narrower folders", p.path)
		}
	}
	return v, nil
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
