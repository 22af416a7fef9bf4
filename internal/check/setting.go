package check

import (
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has what lasts as long as a server's process, and what follows from its
// configuration and its capabilities together.

// A Setting is where a server runs and how it behaves. All of its calls share one.
type Setting struct {
	Catalog   *catalog.Catalog
	Config    *catalog.Server
	Quirks    quirks.Quirks
	Install   toolchain.Install
	Workspace *workspace.Workspace
	// Capabilities are filled in when the server has answered initialize.
	Capabilities lsp.Capabilities

	scratch   *scratch.Dir
	variables map[string]string
	// language is that of the server's preset.
	language language.Language
	// review is nil for a language with no blind spots.
	review quirks.Reviewer
	// owners is nil unless the server can say which project it judges a file by.
	owners *quirks.Owners
	// introduced has the paths of the headers of which the server has checked an includer.
	introduced sync.Map
	// hasAnswered is set once the server has answered a question about one file.
	hasAnswered atomic.Bool
	// quietAfter is the [State.BusyCount] after whose work the server was last seen to fall silent.
	quietAfter atomic.Int64
	proofs     proofs
	// lastUndoings are those of the last check of the baseline, by path.
	lastUndoings atomic.Pointer[map[string]*undoing]
	// isFixing is set while the server has a question about quick fixes.
	isFixing atomic.Bool
}

// NewSetting makes the setting of a server that is about to start.
func NewSetting(launch job.Launch) *Setting {
	s := &Setting{
		Catalog:   launch.Catalog,
		Config:    launch.Server,
		Quirks:    lang.Quirks(launch.Server.Server),
		Install:   launch.Install,
		Workspace: launch.Workspace,
		scratch:   launch.Scratch,
		variables: launch.Variables,
		language:  lang.OfPreset(launch.Server.PresetName),
	}
	if s.Quirks.NewReviewer != nil {
		s.review = s.Quirks.NewReviewer()
	}
	if s.Quirks.Owners != nil {
		s.owners = s.Quirks.Owners(s.Config.Toolchain, s.Config.Diagnostics)
	}
	return s
}

// TakesTexts is false for a server that only reads the disk.
func (s *Setting) TakesTexts() bool {
	return s.Capabilities.Sync.OpenClose || s.Capabilities.Sync.Change != 0
}

// Pulls reports whether diagnostics are asked for, or else waited for.
func (s *Setting) Pulls(registered []lsp.Registration) bool {
	if s.Config.Diagnostics == config.DiagnosticsAuto {
		return s.Capabilities.Diagnostic.Offered || len(registered) > 0
	}
	return s.Config.Diagnostics != config.DiagnosticsPush && !s.LastPushStands()
}

// LastPushStands reports whether a file's diagnostics are whatever the server last
// pushed for it, however long ago. No push at all then means that it is clean.
func (s *Setting) LastPushStands() bool {
	return s.Config.Diagnostics == config.DiagnosticsBarrier || s.Config.Diagnostics == config.DiagnosticsQuiet
}

// Lags reports whether the server may answer from an old file after an event about it.
func (s *Setting) Lags() bool {
	return s.canReload() || s.Config.Ready == config.ReadyServerStatus
}

func (s *Setting) canReload() bool { return s.Quirks.Pull != nil && s.Quirks.Pull.Reload != nil }

// named stands for a file that is to be read when it is synced.
func (s *Setting) named(path string) *workspace.File { return s.Workspace.WithText(path, "") }
