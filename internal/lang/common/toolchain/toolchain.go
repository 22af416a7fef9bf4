// Package toolchain finds a server's program, and what the sandbox must let it
// read and know in order to work. It never picks a program from a workspace.
package toolchain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Place is where a server is to run.
type Place struct {
	Root string
	// Untrusted are the folders that no program may come from: the root, and
	// those of the session's ancestors.
	Untrusted []string
	Scratch   string
	// Workspace, if set, reads the files that the server is to get copies of.
	Workspace *workspace.Workspace
}

// An Install is all that is needed to run a server in a place.
type Install struct {
	Program   string
	Args      []string
	Env       []string
	ReadPaths []string
	// Options and Settings are the server's, with what the toolchain adds.
	Options, Settings json.RawMessage
	// Folders are the projects that the server is to keep apart from the root.
	Folders []lsp.FolderSettings
	// StandIns are to be written before it starts.
	StandIns StandIns
	// TSC is the compiler of the TypeScript that the server checks with, if it does.
	// TSCArgs come before any others.
	TSC     string
	TSCArgs []string
	// BuildTags are those of Go's build.
	BuildTags []string
	// Environment is nil if the toolchain knows nothing of projects.
	Environment projects.Environment
	// Inputs notices a change to the environment since it was looked at.
	Inputs *workspace.Watch
}

// A Finder finds installs. The zero value is ready, and is safe for concurrent
// use.
type Finder struct {
	// answers remembers what toolchains have said of themselves, by program.
	answers sync.Map
}

// rules add what one kind of toolchain needs. The operator's own keys are laid
// over the result.
var rules = map[string]func(context.Context, *search) error{
	"none":     func(context.Context, *search) error { return nil },
	"folder":   folderToolchain,
	"eclipse":  eclipseToolchain,
	"jvm":      jvmToolchain,
	"c":        cToolchain,
	"go":       goToolchain,
	"python":   pythonToolchain,
	"node":     nodeToolchain,
	"tsserver": tsserverToolchain,
	"tsc":      tscToolchain,
	"rust":     rustToolchain,
}

// Names lists the toolchains, the default first.
func Names() []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(rules)), func(name string) bool { return name == "none" })
	return slices.Insert(names, 0, "none")
}

// A search is an install in the making.
type search struct {
	Place
	Install
	finder *Finder
	server config.Server
	env    map[string]string
	view   *projects.View
	// typescript is the version that the server checks with, if it does.
	typescript string
	path       []string // the folders of the server's PATH
}

// inherited are the only variables of the host that every server sees.
var inherited = []string{"LANG", "LC_ALL", "LC_CTYPE", "TZ", "SYSTEMROOT"}

func (f *Finder) newSearch(server config.Server, place Place) *search {
	s := &search{Place: place, finder: f, server: server, view: &projects.View{Root: place.Root}, env: map[string]string{
		"HOME":           place.Scratch,
		"TMPDIR":         filepath.Join(place.Scratch, "tmp"),
		"XDG_CACHE_HOME": filepath.Join(place.Scratch, ".cache"),
		// Git gives up on a system file that it can see but not read.
		"GIT_CONFIG_NOSYSTEM": "1",
	}}
	s.StandIns.dir = filepath.Join(filepath.Dir(place.Scratch), "stand-ins")
	s.inherit(inherited...)
	return s
}

// complete lays the operator's variables and read paths over those that were found.
func (s *search) complete(server config.Server) {
	s.env["PATH"] = strings.Join(append(s.path, s.useSystem()...), string(filepath.ListSeparator))
	maps.Copy(s.env, server.Env)
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		s.Env = append(s.Env, name+"="+s.env[name])
	}
	s.ReadPaths = append(s.ReadPaths, server.ReadPaths...)
	if s.StandIns.files != nil {
		s.ReadPaths = append(s.ReadPaths, s.StandIns.dir)
	}
}

// Find resolves server. It runs nothing but the operator's own toolchain, to
// ask where that is installed.
func (f *Finder) Find(ctx context.Context, server config.Server, place Place) (Install, error) {
	s := f.newSearch(server, place)
	var err error
	if s.Program, err = s.use(server.Command); err != nil {
		return Install{}, err
	}
	if *cmp.Or(server.NeedsWorkspaceCode, new(false)) && !server.RunWorkspaceCode {
		return Install{}, errors.New("it runs code from the workspace, such as its configuration or plugins; the operator can allow that, inside the sandbox, with run_workspace_code = true")
	}
	if err := s.useHelpers(); err != nil {
		return Install{}, err
	}
	if err := rules[server.Toolchain](ctx, s); err != nil {
		return Install{}, err
	}
	if server, err = s.expand(server); err != nil {
		return Install{}, err
	}
	if s.Program, s.Args, err = s.command(s.Program, server.Args); err != nil {
		return Install{}, err
	}
	if s.TSC, s.TSCArgs, err = s.command(s.TSC, nil); err != nil {
		return Install{}, err
	}
	s.complete(server)
	s.Options = preset.Merge(s.Options, server.InitializationOptions)
	s.Settings = preset.Merge(s.Settings, server.Settings)
	for i := range s.Folders {
		s.Folders[i].Settings = preset.Merge(s.Folders[i].Settings, server.Settings)
	}
	var inputs []string
	if s.view.ReadPaths = s.ReadPaths; s.Environment != nil {
		inputs = s.Environment.Inputs()
	}
	s.Inputs = workspace.NewWatch(inputs)
	return s.Install, nil
}

// getenv is a variable as the operator set it: for this server, or for the host.
func (s *search) getenv(name string) string { return cmp.Or(s.server.Env[name], os.Getenv(name)) }

// homeDir is the folder that a variable names, or else one under the home folder.
func (s *search) homeDir(variable, name string) string {
	home, _ := os.UserHomeDir()
	if dir := cmp.Or(s.getenv(variable), filepath.Join(home, name)); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

// object builds a JSON object that holds one value, under a dotted key.
func object[T any](key string, value T) json.RawMessage {
	raw, _ := json.Marshal(value) // callers pass strings, and lists and maps of them
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		raw, _ = json.Marshal(map[string]json.RawMessage{name: raw})
	}
	return raw
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *search) inherit(names ...string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			s.env[name] = value
		}
	}
}

// option reads the value under a dotted key, or the zero value if there is none.
func option[T any](raw json.RawMessage, key string) (value T) {
	for name := range strings.SplitSeq(key, ".") {
		var table map[string]json.RawMessage
		_ = json.Unmarshal(raw, &table)
		raw = table[name]
	}
	_ = json.Unmarshal(raw, &value)
	return value
}
