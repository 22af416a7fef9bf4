// Package driver is what stands behind a public session: an engine in this
// process, or a worker on another machine. It has a session's life, from its
// choices to its close. What can be asked of it meanwhile is in package wire.
package driver

import (
	"context"
	"encoding/json"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/wire"
)

// Choices are what a host has chosen for a new session. A child also inherits its
// parent's.
type Choices struct {
	Root      string
	Protected []string
	Labels    map[string]string
	// Environment has NAME=value entries, which are laid over the host's.
	Environment []string
	// Catalog is nil unless the session is to have servers of its own.
	Catalog *config.Config
	// Record is that of an earlier session, or nil.
	Record []byte
	// MaxReportBytes is 0 unless the text of a report has a bound of its own.
	MaxReportBytes int
	// SinceCommit is for the child in which CheckSince works.
	SinceCommit bool
}

// A Tool is what a model reads about the lsp tool, and the bound on its calls.
type Tool struct {
	Schema           json.RawMessage `json:"schema"`
	Prompt           string          `json:"prompt"`
	MaxArgumentBytes int             `json:"max_argument_bytes"`
}

// A Session does the work of a public session, whose methods say what each does.
type Session interface {
	wire.Doer
	ID() string
	Root() string
	// Tool is nil if no server is enabled.
	Tool() *Tool
	Child(choices Choices) (Session, error)
	Record(ctx context.Context) ([]byte, error)
	Close() error
}
