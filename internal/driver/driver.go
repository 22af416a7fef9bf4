// Package driver is what stands behind a public session: an engine in this
// process, or a worker on another machine.
package driver

import (
	"context"
	"encoding/json"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
)

// Choices are what a host has chosen for a new session. A child also inherits its
// parent's.
type Choices struct {
	Root      string
	Protected []string
	Labels    map[string]string
	// Catalog is nil unless the session is to have servers of its own.
	Catalog *config.Config
	// Record is that of an earlier session, or nil.
	Record []byte
	// MaxReportBytes is 0 unless the text of a report has a bound of its own.
	MaxReportBytes int
	// SinceCommit is for the child in which CheckSince works.
	SinceCommit bool
}

// A Tool is what a model is told of the lsp tool, and the bound on its calls.
type Tool struct {
	Schema           json.RawMessage `json:"schema"`
	Prompt           string          `json:"prompt"`
	MaxArgumentBytes int             `json:"max_argument_bytes"`
}

// A Session does the work of a public session, whose methods say what each does.
type Session interface {
	ID() string
	Root() string
	// Tool is nil if no server is enabled.
	Tool() *Tool
	Child(choices Choices) (Session, error)
	Record(ctx context.Context) ([]byte, error)
	Close() error

	Query(ctx context.Context, q messages.Query) (messages.Result, error)
	Start(ctx context.Context, server string) error
	Files(ctx context.Context, dir string) ([]string, error)
	Projects(ctx context.Context) ([]messages.Project, error)
	Rescan(ctx context.Context) error
	Invalidate()

	BeforeTurn(ctx context.Context) ([]string, error)
	BeforeWrite(ctx context.Context, paths ...string) error
	Remember(path string, text []byte) error
	AfterWrite(ctx context.Context, writes ...messages.Written) (messages.Report, error)
	BeforeCommand(ctx context.Context) error
	AfterCommand(ctx context.Context) (messages.Report, error)
	Flush(ctx context.Context) (messages.Report, error)
	Review(ctx context.Context) (messages.Report, error)
	CheckSince(ctx context.Context, revision string) (messages.Report, error)
}
