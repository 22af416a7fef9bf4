package toolchain

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// This file gathers the variables and the readable paths of one program.

// A Kit gathers what one server, or one run of a checker, needs. No program on PATH comes
// from a workspace, and only the operator's own programs are asked where they live. It is
// used once, and ends with [Kit.Install].
type Kit struct {
	Place Place
	// Keys are the operator's. A checker has only Args, Env and ReadPaths.
	Keys config.Server
	// Found is the install so far. A rule sets its fields.
	Found Install
	// View is for a server's environment. It gets its read paths when the search ends.
	View *projects.View

	finder *Finder
	env    map[string]string
	// path has the folders of the program's PATH.
	path []string
}

// NewKit starts with the operator's keys for a checker.
func (f *Finder) NewKit(checker config.Checker, place Place) *Kit {
	keys := config.Server{Args: checker.Args, Env: checker.Env, ReadPaths: checker.ReadPaths}
	return f.newKit(keys, place)
}

func (f *Finder) newKit(keys config.Server, place Place) *Kit {
	k := &Kit{Place: place, Keys: keys, finder: f}
	k.View = &projects.View{Root: place.Root, Foreign: f.Languages.Foreign}
	k.Found.StandIns.dir = filepath.Join(filepath.Dir(place.Scratch), "stand-ins")
	k.env = map[string]string{
		"HOME":           place.Scratch,
		"TMPDIR":         k.TempDir(),
		"XDG_CACHE_HOME": filepath.Join(place.Scratch, ".cache"),
		// Git gives up on a system file that it can see but not read.
		"GIT_CONFIG_NOSYSTEM": "1",
	}
	// These are the only variables of the host that every program sees.
	k.Inherit("LANG", "LC_ALL", "LC_CTYPE", "TZ", "SYSTEMROOT")
	return k
}

// Scratch is the program's home folder, which is kept between its runs.
func (k *Kit) Scratch() string { return k.Place.Scratch }

// TempDir is the part of the scratch that is emptied for each run.
func (k *Kit) TempDir() string { return filepath.Join(k.Place.Scratch, "tmp") }

// Read makes paths readable. None may have been chosen by a repository.
func (k *Kit) Read(paths ...string) { k.Found.ReadPaths = append(k.Found.ReadPaths, paths...) }

// Readable is what the program could read if the search ended now.
func (k *Kit) Readable() *projects.View {
	view := *k.View
	view.ReadPaths = slices.Concat(k.Found.ReadPaths, k.Keys.ReadPaths)
	return &view
}

// CanRead reports whether a path exists, and the program can see it.
func (k *Kit) CanRead(path string) bool { return Exists(path) && k.Readable().Hidden(path) == "" }

// Getenv is a variable as the operator set it for this program, or else as the session has it, or
// else the host. Only a language's session variables can be the session's.
func (k *Kit) Getenv(name string) string {
	value, _ := k.lookupEnv(name)
	return cmp.Or(k.Keys.Env[name], value)
}

func (k *Kit) lookupEnv(name string) (value string, isSet bool) {
	if value, isSessions := k.Place.Variables[name]; isSessions {
		return value, value != ""
	}
	return os.LookupEnv(name)
}

// Environ is the host's environment, with the session's variables in place of its own.
func (k *Kit) Environ() []string {
	environ := k.sharedEnviron()
	for name, value := range k.Place.Variables {
		if value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// sharedEnviron is the host's environment, less the variables in which the session differs.
func (k *Kit) sharedEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isSessions := k.Place.Variables[name]
		return isSessions
	})
}

// Setenv gives the program a variable, unless the operator's env has it.
func (k *Kit) Setenv(name, value string) { k.env[name] = value }

// Inherit passes on some variables of the session's, or else the host's.
func (k *Kit) Inherit(names ...string) {
	for _, name := range names {
		if value, ok := k.lookupEnv(name); ok {
			k.Setenv(name, value)
		}
	}
}

// HomeDir is the folder that a variable names, or else one under the user's home folder.
// It is "" if that is not absolute.
func (k *Kit) HomeDir(variable, name string) string {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(k.Getenv(variable), filepath.Join(home, name))
	if !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

// Install completes the install of a program. Its arguments are args, and then the
// operator's. The operator's variables and read paths are laid over those that were found.
func (k *Kit) Install(program string, args ...string) (Install, error) {
	keys, err := k.expand(k.Keys)
	if err != nil {
		return Install{}, err
	}
	k.Keys = keys
	k.Found.Program, k.Found.Args, err = k.command(program, slices.Concat(args, keys.Args))
	if err != nil {
		return Install{}, err
	}

	path := slices.Concat(k.path, k.useSystem())
	k.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator)))
	maps.Copy(k.env, keys.Env)
	for _, name := range slices.Sorted(maps.Keys(k.env)) {
		k.Found.Env = append(k.Found.Env, name+"="+k.env[name])
	}

	k.Read(keys.ReadPaths...)
	if k.Found.StandIns.files != nil {
		k.Read(k.Found.StandIns.dir)
	}
	return k.Found, nil
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
