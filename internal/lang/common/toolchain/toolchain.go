// Package toolchain finds the program of a server or a checker, and what the sandbox must
// let it read and know in order to work. It never picks a program from a workspace.
//
// The search for one program is a [Kit]. What a language adds to that search is a [Rule],
// which lives in that language's folder.
package toolchain

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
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
	// Variables are those in which the session differs from the host. An empty one is not set.
	Variables map[string]string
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
	// Compiler is the one that the server checks with, if that can also run alone.
	// CompilerArgs come before any others.
	Compiler     string
	CompilerArgs []string
	// Conditions are the names that switch parts of the source on in the user's build.
	Conditions []string
	// Environment is nil if the toolchain knows nothing of projects.
	Environment projects.Environment
	// Inputs notices a change to the environment since it was looked at.
	Inputs *workspace.Watch
	// Caches are those of a server's that serve another checkout too. Only a server that has
	// some starts from the user's, or gets a template for its repository.
	Caches []Cache
	// Sealed are folders of a server's scratch that it is to be kept out of.
	Sealed []string
}

// A Cache is a folder whose entries are keyed by what they were made from.
type Cache struct {
	// Name is its place in a scratch, and Path is the user's own.
	Name, Path string
	// A Variable with this Value has the server use Path.
	Variable, Value string
	// TidyRecord, if set, is a file in it that says when unused entries were last removed, in seconds since 1970.
	TidyRecord string
}

// A Rule adds what one kind of toolchain needs. The operator's own keys are laid over
// the result.
type Rule struct {
	// Name is the value of a server's toolchain key.
	Name string
	// Equip is called once the server's program has been found.
	Equip func(context.Context, *Kit) error
	// IsRuntime says that servers of any language may run on it. doctor tries it on a
	// server that does not start.
	IsRuntime bool
}

// General are the rules that belong to no language. The first is the default.
var General = []Rule{
	{Name: "none", Equip: func(context.Context, *Kit) error { return nil }},
	{Name: "folder", Equip: EquipFolder},
}

// Languages is what a search must know of all languages together.
type Languages struct {
	Rules   []Rule
	Foreign projects.Foreign
}

// A Finder finds installs. It is safe for concurrent use.
type Finder struct {
	Languages *Languages
	// answers remembers what toolchains have said of themselves, by program.
	answers sync.Map
}

// Find resolves server. It runs nothing but the operator's own toolchain, to
// ask where that is installed.
func (f *Finder) Find(ctx context.Context, server config.Server, place Place) (Install, error) {
	k := f.newKit(server, place)
	program, err := k.Use(server.Command)
	if err != nil {
		return Install{}, err
	}
	k.Found.Program = program

	needsWorkspaceCode := server.NeedsWorkspaceCode != nil && *server.NeedsWorkspaceCode
	if needsWorkspaceCode && !server.RunWorkspaceCode {
		return Install{}, errors.New("it runs code from the workspace, such as its configuration or plugins; " +
			"the operator can allow that, inside the sandbox, with run_workspace_code = true")
	}
	if err := k.useHelpers(); err != nil {
		return Install{}, err
	}
	for _, rule := range f.Languages.Rules {
		if rule.Name != server.Toolchain {
			continue
		}
		if err := rule.Equip(ctx, k); err != nil {
			return Install{}, err
		}
	}

	found, err := k.Install(k.Found.Program)
	if err != nil {
		return Install{}, err
	}
	found.Compiler, found.CompilerArgs, err = k.command(found.Compiler, nil)
	if err != nil {
		return Install{}, err
	}

	found.Options = config.Merge(found.Options, k.Keys.InitializationOptions)
	found.Settings = config.Merge(found.Settings, k.Keys.Settings)
	for i, folder := range found.Folders {
		found.Folders[i].Settings = config.Merge(folder.Settings, k.Keys.Settings)
	}

	k.View.ReadPaths = found.ReadPaths
	var inputs []string
	if found.Environment != nil {
		inputs = found.Environment.Inputs()
	}
	found.Inputs = workspace.NewWatch(inputs)
	return found, nil
}
