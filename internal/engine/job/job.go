// Package job is the vocabulary between a session's supervisor and its server
// actors: what is asked of a server, and what it says back.
package job

import (
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// A Launch is all that a server actor needs for its one life.
type Launch struct {
	SessionID string
	Catalog   *catalog.Catalog
	Server    *catalog.Server
	Install   toolchain.Install
	Workspace *workspace.Workspace
	Backend   sandbox.Backend
	Trees     *tree.Watchers
	// Variables are those of its [Session].
	Variables map[string]string

	Scratch *scratch.Dir
	// Wipe empties the scratch first. Flat is for one that is to be frozen.
	Wipe, Flat bool
	// TemplateFor is set if that is to be a repository's template. The server then has low priority.
	TemplateFor *scratch.Repository
	// UserCaches is the host's choice.
	UserCaches bool

	// Routines is where the goroutine that owns the process runs.
	Routines *actorkit.Group
	// Notify tells the supervisor something. It does not block.
	Notify func(Notice)
}

// A Call is one piece of work. With no query, check or preload, it only proves
// that the server has started.
type Call struct {
	ID       uint64
	Deadline time.Time
	Query    *Query
	Check    *Check
	// Preload is a check ahead of any write, whose answer is not reported.
	Preload *Check
}

// A Query is a caller's query, with its file read and its arguments checked.
type Query struct {
	messages.Query
	File *workspace.File
	// At is where its line and its column or symbol lie in File, if it has a line.
	At lsp.Position
	// Graph is the session's, if the query is for diagnostics.
	Graph *imports.Graph
	// Changes are the session's too, for the file's earlier text.
	Changes []account.Change
	// Trail is set if another server has passed the query on. File is then one that uses the name.
	Trail *Trail
}

// A Trail is what the servers that were asked so far have found of a name.
type Trail struct {
	Name string
	// Targets are the lines that declare it.
	Targets map[Line]bool
	Found   []lsp.Location
	Asked   []*catalog.Server
}

// A Line is one of a file's, counted from 0.
type Line struct {
	Abs    string
	Number uint32
}

// Next passes a query on to a server that may add to the answer.
type Next struct {
	Server *catalog.Server
	Query  *Query
}

// A Check is a step of the account's work.
type Check struct {
	*account.Check
	// Graph is the session's, for choosing the earlier texts that matter.
	Graph *imports.Graph
}

// A Change is a change to a file of the session's workspace.
type Change struct {
	Path string
	Type lsp.FileEventType
	// Own marks a write that this session reported. It is not drift.
	Own bool
}

// A Notice is something that a server actor tells its supervisor.
type Notice interface{ notice() }

// Started says that the server has answered initialize.
type Started struct {
	PID   int
	Guard *workspace.Guard
}

// Drift says that an open file was found changed on disk.
type Drift struct {
	Call *Call
	Path string
}

// Progress says that a check has had an answer, and goes on.
type Progress struct{ Call *Call }

// Working says that the server has been seen at work just now.
type Working struct{}

// Done says that a call has ended, and that the server is fit for more.
type Done struct {
	Call *Call
	// Err is a refusal that is no fault of the server's.
	Err    *messages.Error
	Result messages.Result
	// Next is nil if the result is whole.
	Next *Next
	// Observed is the state that a query for diagnostics has found.
	Observed *account.Finding
	Answer   account.Answer
	// Changed are the open files that changed on disk during a check.
	Changed []string
	// MemoryBytes is 0 if the tree was not measured this time.
	MemoryBytes int64
}

// Breach says that a call was not put to the server, because something that was
// hidden from it has changed.
type Breach struct {
	Call *Call
	Path string
}

// Finished says that a graceful stop has run its course.
type Finished struct{}

// Gone says that the process tree, and every goroutine of the actor, has ended.
// It is the last notice, and comes exactly once.
type Gone struct {
	PID int
	// Exit describes the end of a process that was not killed by the engine.
	Exit   error
	Stderr string
	// Log is the end of the log of a server that never finished starting.
	Log string
}

func (Started) notice()  {}
func (Drift) notice()    {}
func (Progress) notice() {}
func (Working) notice()  {}
func (Done) notice()     {}
func (Breach) notice()   {}
func (*Failure) notice() {}
func (Finished) notice() {}
func (Gone) notice()     {}
