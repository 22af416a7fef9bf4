package wire

import (
	"context"

	"github.com/lspfleet/lspfleet/messages"
)

// This file has every request, with what it does. The public method of the same name
// says what that means for a host.
//
// To add one, write its type and its two methods here, and give it a line in [Local] and
// in [kinds]. A peer that lacks a request refuses it by name. A change to one that exists,
// which an older peer would misread, needs a new protocol number in both the cluster and
// the daemon.

// A Request is the arguments of one call on a session. None has a place for a program,
// its arguments or a limit: only the operator's configuration names those.
type Request interface {
	Traits() Traits
	// Run does the work, on the machine that has the servers.
	Run(ctx context.Context, s Local) (Reply, error)
}

// Traits are all that a carrier knows of a kind of request. They say what is at stake
// when a call is late or lost. Most kinds need only a name.
type Traits struct {
	Op Op
	// KeepsRecord says that it cannot change the session's record.
	KeepsRecord bool
	// PrecedesChange says that it notes the state of the disk before a change. If it ran
	// late, the change's problems would pass for old ones.
	PrecedesChange bool
	// Reports says that its reply is a report on the session's changes. The problems in
	// that count as reported, so it must not be dropped unread.
	Reports bool
	// Reviews says that the report also lists the problems that were reported before.
	Reviews bool
	// NamesWrites says that it tells of written files. If it is lost with its worker, the
	// next worker must hear of them.
	NamesWrites bool
}

// A Reply answers a request. Each request says which field it sets, if any.
type Reply struct {
	Result   messages.Result        `json:"result,omitzero"`
	Report   messages.Report        `json:"report,omitzero"`
	Names    Names                  `json:"names,omitempty"`
	Projects []messages.Project     `json:"projects,omitzero"`
	Tests    messages.AffectedTests `json:"tests,omitzero"`
}

// Local is the work that requests call for. Package local does it.
type Local interface {
	Query(ctx context.Context, q messages.Query) (messages.Result, error)
	Start(ctx context.Context, server string) error
	Preload(ctx context.Context, path string) error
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
	AffectedTests(ctx context.Context, revision string) (messages.AffectedTests, error)
}

// kinds lists the requests that can arrive in a [Message].
func kinds() []kind {
	return []kind{
		kindOf[Query](),
		kindOf[Start](),
		kindOf[Preload](),
		kindOf[Files](),
		kindOf[Projects](),
		kindOf[Rescan](),
		kindOf[Invalidate](),
		kindOf[BeforeTurn](),
		kindOf[BeforeWrite](),
		kindOf[Remember](),
		kindOf[AfterWrite](),
		kindOf[BeforeCommand](),
		kindOf[AfterCommand](),
		kindOf[Flush](),
		kindOf[Review](),
		kindOf[CheckSince](),
		kindOf[AffectedTests](),
	}
}

// Query asks a server. Its reply is a Result.
type Query struct {
	messages.Query
	// In JSON, these hide the embedded fields of the same names.
	Path   Text `json:"path,omitempty"`
	Symbol Text `json:"symbol,omitempty"`
}

// QueryOf makes the request for a query.
func QueryOf(q messages.Query) Query {
	request := Query{Query: q, Path: Text(q.Path), Symbol: Text(q.Symbol)}
	request.Query.Path = ""
	request.Query.Symbol = ""
	return request
}

func (Query) Traits() Traits { return Traits{Op: "query", KeepsRecord: true} }

func (r Query) Run(ctx context.Context, s Local) (Reply, error) {
	q := r.Query
	q.Path = string(r.Path)
	q.Symbol = string(r.Symbol)
	result, err := s.Query(ctx, q)
	return Reply{Result: result}, err
}

// Start starts a server ahead of need.
type Start struct {
	Server Text `json:"server"`
}

func (Start) Traits() Traits { return Traits{Op: "start"} }

func (r Start) Run(ctx context.Context, s Local) (Reply, error) {
	return Reply{}, s.Start(ctx, string(r.Server))
}

// Preload has servers load projects ahead of need.
type Preload struct {
	Path Text `json:"path,omitempty"`
}

func (Preload) Traits() Traits { return Traits{Op: "preload", KeepsRecord: true} }

func (r Preload) Run(ctx context.Context, s Local) (Reply, error) {
	return Reply{}, s.Preload(ctx, string(r.Path))
}

// Files lists the files to check in a folder, as Names.
type Files struct {
	Dir Text `json:"dir"`
}

func (Files) Traits() Traits { return Traits{Op: "files"} }

func (r Files) Run(ctx context.Context, s Local) (Reply, error) {
	files, err := s.Files(ctx, string(r.Dir))
	return Reply{Names: files}, err
}

// Projects lists the projects under the root, as Projects.
type Projects struct{}

func (Projects) Traits() Traits { return Traits{Op: "projects"} }

func (Projects) Run(ctx context.Context, s Local) (Reply, error) {
	projects, err := s.Projects(ctx)
	return Reply{Projects: projects}, err
}

// Rescan finds what has changed on disk with no write reported.
type Rescan struct{}

func (Rescan) Traits() Traits { return Traits{Op: "rescan"} }

func (Rescan) Run(ctx context.Context, s Local) (Reply, error) {
	return Reply{}, s.Rescan(ctx)
}

// Invalidate discards the session's servers.
type Invalidate struct{}

func (Invalidate) Traits() Traits { return Traits{Op: "invalidate"} }

func (Invalidate) Run(_ context.Context, s Local) (Reply, error) {
	s.Invalidate()
	return Reply{}, nil
}

// BeforeTurn begins a turn, and lists the servers of the main languages as Names.
type BeforeTurn struct{}

func (BeforeTurn) Traits() Traits { return Traits{Op: "before_turn"} }

func (BeforeTurn) Run(ctx context.Context, s Local) (Reply, error) {
	servers, err := s.BeforeTurn(ctx)
	return Reply{Names: servers}, err
}

// BeforeWrite remembers the texts of files that are about to be written.
type BeforeWrite struct {
	Paths Names `json:"paths"`
}

func (BeforeWrite) Traits() Traits { return Traits{Op: "before_write", PrecedesChange: true} }

func (r BeforeWrite) Run(ctx context.Context, s Local) (Reply, error) {
	return Reply{}, s.BeforeWrite(ctx, r.Paths...)
}

// Remember gives the earlier text of a file. A nil text says that it did not exist.
type Remember struct {
	Path    Text   `json:"path"`
	Earlier []byte `json:"earlier,omitzero"`
}

func (Remember) Traits() Traits { return Traits{Op: "remember"} }

func (r Remember) Run(_ context.Context, s Local) (Reply, error) {
	return Reply{}, s.Remember(string(r.Path), r.Earlier)
}

// AfterWrite checks written files. Its reply is a Report.
type AfterWrite struct {
	Writes Writes `json:"writes"`
	// Quiet asks for syntax errors alone.
	Quiet bool `json:"quiet,omitempty"`
}

func (AfterWrite) Traits() Traits { return Traits{Op: "after_write", Reports: true, NamesWrites: true} }

func (r AfterWrite) Run(ctx context.Context, s Local) (Reply, error) {
	report, err := s.AfterWrite(withQuiet(ctx, r.Quiet), r.Writes...)
	return Reply{Report: report}, err
}

// BeforeCommand notes the state of the workspace before a shell command.
type BeforeCommand struct{}

func (BeforeCommand) Traits() Traits { return Traits{Op: "before_command", PrecedesChange: true} }

func (BeforeCommand) Run(ctx context.Context, s Local) (Reply, error) {
	return Reply{}, s.BeforeCommand(ctx)
}

// AfterCommand checks what the command has changed. Its reply is a Report.
type AfterCommand struct {
	// Quiet asks for syntax errors alone.
	Quiet bool `json:"quiet,omitempty"`
}

func (AfterCommand) Traits() Traits { return Traits{Op: "after_command", Reports: true} }

func (r AfterCommand) Run(ctx context.Context, s Local) (Reply, error) {
	report, err := s.AfterCommand(withQuiet(ctx, r.Quiet))
	return Reply{Report: report}, err
}

// Flush waits for the checks that are pending. Its reply is a Report.
type Flush struct{}

func (Flush) Traits() Traits { return Traits{Op: "flush", Reports: true} }

func (Flush) Run(ctx context.Context, s Local) (Reply, error) {
	report, err := s.Flush(ctx)
	return Reply{Report: report}, err
}

// Review ends a turn. Its reply is a Report of all that the session has caused.
type Review struct{}

func (Review) Traits() Traits { return Traits{Op: "review", Reports: true, Reviews: true} }

func (Review) Run(ctx context.Context, s Local) (Reply, error) {
	report, err := s.Review(ctx)
	return Reply{Report: report}, err
}

// CheckSince finds what is new since a Git revision. Its reply is a Report, but not one on
// the session's changes.
type CheckSince struct {
	Revision Text `json:"revision"`
}

func (CheckSince) Traits() Traits { return Traits{Op: "check_since"} }

func (r CheckSince) Run(ctx context.Context, s Local) (Reply, error) {
	report, err := s.CheckSince(ctx, string(r.Revision))
	return Reply{Report: report}, err
}

// AffectedTests finds the tests that can see a change, as Tests.
type AffectedTests struct {
	Revision Text `json:"revision"`
}

func (AffectedTests) Traits() Traits { return Traits{Op: "affected_tests"} }

func (r AffectedTests) Run(ctx context.Context, s Local) (Reply, error) {
	tests, err := s.AffectedTests(ctx, string(r.Revision))
	return Reply{Tests: tests}, err
}
